#include "runtime/graph/cached_graph.hpp"

#include <algorithm>

#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/record.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/planned_graph.hpp"

namespace heddle::runtime {
namespace {

bool plannable(const Graph& graph, bool training) {
  const auto on_first_gpu = [&](const Graph::Value& value) {
    return value.device.is_gpu() && value.device == graph.values[0].device;
  };
  const auto plain = [&](const Graph::Node& node) {
    const Operator::Form form = node.op->form(training);
    return form != Operator::Form::kOwnPush && form != Operator::Form::kComposite;
  };
  return !graph.nodes.empty() && std::ranges::all_of(graph.values, on_first_gpu) &&
         std::ranges::all_of(graph.nodes, plain);
}

}  // namespace

CachedGraph::CachedGraph(const char* name, Graph graph, GraphOptions options)
    : graph_(std::move(graph)), last_use_(graph_.values.size()), options_(options) {
  graph_.captures.clear();
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    for (const int input : graph_.nodes[index].inputs) last_use_[input] = index;
    for (const int output : graph_.nodes[index].outputs) last_use_[output] = index;
  }
  for (const int output : graph_.outputs) last_use_[output] = SIZE_MAX;
  if (plannable(graph_, this_mode.training)) {
    planned_ = std::make_shared<PlannedGraph>(name, graph_, this_mode.training);
  }
}

Arrays CachedGraph::run(const Arrays& inputs) const {
  for (size_t index = 0; index < graph_.inputs.size(); ++index) {
    const Graph::Value& traced = graph_.values[graph_.inputs[index]];
    const Array& input = inputs.at(index);
    if (input.type() != traced.type || input.device() != traced.device) {
      reject("a graph that was traced with ", traced.type, " on ", traced.device, " got ",
             input.type(), " on ", input.device());
    }
    if (&input.runtime() != &inputs[0].runtime()) reject("a graph got arrays of two runtimes");
  }
  const bool recorded = this_mode.recording && std::ranges::any_of(inputs, wants_gradient);
  return planned_ && !recorded ? run_planned(inputs) : run_node_by_node(inputs);
}

Arrays CachedGraph::run_planned(const Arrays& inputs) const {
  const MemoryPlan& plan = planned_->plan();
  const auto make = [&](const Type& type) {
    return Array::unwritten(inputs[0].runtime(), inputs[0].device(), type);
  };
  Arrays written;
  for (const Type& type : plan.results) written.push_back(make(type));
  const auto add_arena = [&](size_t bytes, Array& arena) {
    if (bytes == 0) return;
    if (!arena.defined()) arena = make({{static_cast<int64_t>(bytes / sizeof(float))}});
    written.push_back(arena);
  };
  Array passing;
  add_arena(plan.kept_bytes, kept_);
  add_arena(plan.arena_bytes, options_.static_alloc ? static_arena_ : passing);
  push_forward(planned_, inputs, written);

  Arrays outputs;
  for (const int output : graph_.outputs) {
    const MemoryPlan::Place& place = plan.places[output];
    const Array& base = (place.kind == MemoryPlan::Place::kInput ? inputs : written)[place.at];
    outputs.push_back(base.view(0, graph_.values[output].type));
  }
  return outputs;
}

Arrays CachedGraph::run_node_by_node(const Arrays& inputs) const {
  Arrays values(graph_.values.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    values[graph_.inputs[index]] = inputs[index];
  }
  const auto gather = [&](const std::vector<int>& numbers) {
    Arrays arrays;
    for (const int number : numbers) arrays.push_back(values[number]);
    return arrays;
  };
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    const Graph::Node& node = graph_.nodes[index];
    Arrays results = invoke(node.op, gather(node.inputs));
    for (size_t at = 0; at < results.size(); ++at) {
      if (last_use_[node.outputs[at]] > index) values[node.outputs[at]] = std::move(results[at]);
    }
    for (const int input : node.inputs) {
      if (last_use_[input] == index) values[input] = {};
    }
  }
  return gather(graph_.outputs);
}

}  // namespace heddle::runtime
