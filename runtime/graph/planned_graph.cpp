#include "runtime/graph/planned_graph.hpp"

#include <algorithm>

#include "runtime/base/device.hpp"
#include "runtime/graph/rewrite.hpp"

namespace heddle::runtime {
namespace {

// Launching a CUDA graph costs about as much as launching two kernels.
constexpr size_t kFewestToReplay = 3;

Graph rewritten(const Graph& traced, bool training) {
  if (training) return traced;
  return traced.allow_tf32 ? for_tensor_cores(fuse(traced)) : fuse(traced);
}

}  // namespace

PlannedGraph::PlannedGraph(const char* name, const Graph& traced, bool training)
    : Operator(name),
      graph_(rewritten(traced, training)),
      plan_(plan_memory(graph_, training)),
      updated_(graph_.inputs.size()) {
  for (const Graph::Node& node : graph_.nodes) {
    if (node.op->form(training) == Form::kView) continue;
    (node.kept ? kept_ : others_).push_back(&node);
    workspace_ = std::max(workspace_, node.op->workspace(graph_.types_of(node.inputs)));
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const MemoryPlan::Place& place = plan_.places[node.inputs[index]];
      if (place.kind == MemoryPlan::Place::kInput && node.op->updates(index, training)) {
        updated_[place.at] = true;
      }
    }
  }
}

void PlannedGraph::forward(const Launch& whole) const {
  if (!kept_.empty()) refresh_kept(whole);
  if (others_.size() < kFewestToReplay) return launch_nodes(others_, whole);
  replayer_.run(whole, [this](const Launch& launch) { launch_nodes(others_, launch); });
}

void PlannedGraph::refresh_kept(const Launch& whole) const {
  decltype(kept_from_) sources;
  for (const Graph::Node* node : kept_) {
    for (const int input : node->inputs) {
      const Tensor& source = whole.inputs[plan_.places[input].at];
      sources.emplace_back(source.data, source.written);
    }
  }
  if (sources == kept_from_) return;
  kept_from_.clear();
  launch_nodes(kept_, whole);
  kept_from_ = std::move(sources);
}

void PlannedGraph::launch_nodes(const Nodes& nodes, const Launch& whole) const {
  std::vector<Tensor> tensors;
  for (const Graph::Node* node : nodes) {
    tensors.clear();
    for (const int input : node->inputs) tensors.push_back(tensor(whole, input));
    for (const int output : node->outputs) tensors.push_back(tensor(whole, output));
    Launch launch = whole;
    launch.inputs = std::span(tensors).first(node->inputs.size());
    launch.outputs = std::span(tensors).subspan(node->inputs.size());
    node->op->forward(launch);
  }
  check_cuda(cudaGetLastError(), name());
}

Tensor PlannedGraph::tensor(const Launch& whole, int value) const {
  using Place = MemoryPlan::Place;
  const Type& type = graph_.values[value].type;
  const Place& place = plan_.places[value];
  if (place.kind == Place::kInput) return {type, whole.inputs[place.at].data};
  if (place.kind == Place::kResult) return {type, whole.outputs[place.at].data};
  const Tensor& arena =
      place.kind == Place::kKept ? whole.outputs[plan_.results.size()] : whole.outputs.back();
  return {type, static_cast<std::byte*>(arena.data) + place.at};
}

}  // namespace heddle::runtime
