#include "runtime/graph/memory_plan.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

using Place = MemoryPlan::Place;

// First fit, over the pieces that are live at the current node.
class Arena {
 public:
  struct Piece {
    size_t offset;
    size_t bytes;
    size_t last_node;
  };

  void drop_dead_before(size_t node) {
    std::erase_if(live_, [&](const Piece& piece) { return piece.last_node < node; });
  }

  size_t place(size_t bytes, size_t last_node) {
    constexpr size_t kAlignment = 256;  // As cudaMalloc gives, which cuDNN's kernels count on.
    bytes = (std::max<size_t>(bytes, 1) + kAlignment - 1) / kAlignment * kAlignment;
    size_t offset = 0;
    auto next = live_.begin();
    for (; next != live_.end() && next->offset - offset < bytes; ++next) {
      offset = next->offset + next->bytes;
    }
    if (offset + bytes > INT64_MAX / 4) reject("the graph's arrays are too large for any memory");
    live_.insert(next, {offset, bytes, last_node});
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  Piece& at(size_t offset) { return *std::ranges::find(live_, offset, &Piece::offset); }
  size_t size() const { return size_; }

 private:
  std::vector<Piece> live_;  // By offset.
  size_t size_ = 0;
};

class Planner {
 public:
  Planner(const Graph& graph, bool training)
      : graph_(graph),
        training_(training),
        base_(graph.values.size()),
        last_use_(graph.values.size()) {
    plan_.places.resize(graph.values.size());
  }

  MemoryPlan plan() {
    find_lifetimes();
    for (size_t index = 0; index < graph_.inputs.size(); ++index) {
      plan_.places[graph_.inputs[index]] = {Place::kInput, index};
    }
    for (const int output : graph_.outputs) {
      Place& place = plan_.places[base_[output]];
      if (place.kind != Place::kArena) continue;
      place = {Place::kResult, plan_.results.size()};
      plan_.results.push_back(graph_.values[base_[output]].type);
    }
    for (size_t node = 0; node < graph_.nodes.size(); ++node) {
      arena_.drop_dead_before(node);
      for (const int output : graph_.nodes[node].outputs) place(node, output);
    }
    plan_.arena_bytes = arena_.size();
    plan_.kept_bytes = kept_.size();
    return std::move(plan_);
  }

 private:
  void find_lifetimes() {
    std::iota(base_.begin(), base_.end(), 0);
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Graph::Node& node = graph_.nodes[index];
      if (node.op->form(training_) == Operator::Form::kView) {
        base_[node.outputs[0]] = base_[node.inputs[0]];
      }
      for (const int input : node.inputs) last_use_[base_[input]] = index;
      for (const int output : node.outputs) last_use_[base_[output]] = index;
    }
  }

  void place(size_t index, int value) {
    Place& where = plan_.places[value];
    if (base_[value] != value) {
      where = plan_.places[base_[value]];
      return;
    }
    if (where.kind != Place::kArena) return;
    const Graph::Node& node = graph_.nodes[index];
    const Type& type = graph_.values[value].type;
    if (node.kept) {
      where = {Place::kKept, kept_.place(type.bytes(), SIZE_MAX)};
      return;
    }
    if (node.op->form(training_) == Operator::Form::kInPlace) {
      for (const int input : node.inputs) {
        const Place& source = plan_.places[input];
        if (source.kind != Place::kArena || last_use_[base_[input]] != index ||
            graph_.values[input].type != type) {
          continue;
        }
        where = source;
        arena_.at(source.at).last_node = last_use_[value];
        return;
      }
    }
    where.at = arena_.place(type.bytes(), last_use_[value]);
  }

  const Graph& graph_;
  bool training_;
  std::vector<int> base_;         // The value whose memory each one is a view of, or itself.
  std::vector<size_t> last_use_;  // The last node that touches each base.
  Arena arena_;
  Arena kept_;
  MemoryPlan plan_;
};

}  // namespace

MemoryPlan plan_memory(const Graph& graph, bool training) {
  return Planner(graph, training).plan();
}

}  // namespace heddle::runtime
