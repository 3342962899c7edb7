#include "runtime/graph/rewrite.hpp"

#include <algorithm>
#include <utility>

#include "runtime/operators/fusion.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

std::optional<Fusion> fusion_of(const Graph& graph, const Graph::Node& node) {
  const auto* op = dynamic_cast<const Rewritable*>(node.op.get());
  if (op == nullptr || graph.values[node.outputs[0]].type.shape.size() == 0) return std::nullopt;
  return op->as_fusion(graph.types_of(node.inputs));
}

// For each value, the node that uses it, if it is used just once and is no output.
std::vector<Graph::Node*> sole_users(Graph& graph) {
  std::vector<int> uses(graph.values.size());
  std::vector<Graph::Node*> users(graph.values.size());
  for (Graph::Node& node : graph.nodes) {
    for (const int input : node.inputs) users[input] = ++uses[input] == 1 ? &node : nullptr;
  }
  for (const int output : graph.outputs) users[output] = nullptr;
  return users;
}

class LayoutChanger {
 public:
  explicit LayoutChanger(Graph graph)
      : graph_(std::move(graph)),
        is_input_(graph_.values.size()),
        missing_(graph_.values.size()),
        twins_(graph_.values.size(), kNone) {
    for (const int input : graph_.inputs) is_input_[input] = true;
  }

  Graph change() {
    for (Graph::Node& node : std::exchange(graph_.nodes, {})) {
      const std::optional<Fusion> fusion = fusion_of(graph_, node);
      if (fusion && fusion->convolution) {
        add_convolution(node, *fusion);
      } else if (!add_twin(node)) {
        for (const int input : node.inputs) as_traced(input);
        graph_.nodes.push_back(std::move(node));
      }
    }
    for (const int output : graph_.outputs) as_traced(output);
    return std::move(graph_);
  }

 private:
  static constexpr int kNone = -1;

  std::vector<int> add(OperatorPtr op, std::vector<int> inputs, bool kept = false) {
    const Device device = graph_.values[inputs[0]].device;
    std::vector<int> outputs;
    for (const Type& type : op->infer(graph_.types_of(inputs))) {
      outputs.push_back(static_cast<int>(graph_.values.size()));
      graph_.values.push_back({type, device});
    }
    graph_.nodes.push_back({std::move(op), std::move(inputs), outputs, kept});
    return outputs;
  }

  int channels_last(int value) {
    if (twins_[value] == kNone) {
      twins_[value] = add(make_operator("transpose", {{"axes", "(0, 2, 3, 1)"}}), {value})[0];
    }
    return twins_[value];
  }

  int as_traced(int value) {
    if (!missing_[value]) return value;
    missing_[value] = false;
    const Shape& shape = graph_.values[value].type.shape;
    const bool same_order = shape[1] == 1 || shape[2] * shape[3] == 1;
    graph_.nodes.push_back({same_order ? make_operator("Reshape", {{"shape", to_string(shape)}})
                                       : make_operator("transpose", {{"axes", "(0, 3, 1, 2)"}}),
                            {twins_[value]},
                            {value}});
    return value;
  }

  void replace_by_twin(int value, int twin) {
    twins_[value] = twin;
    missing_[value] = true;
  }

  void add_convolution(const Graph::Node& node, const Fusion& fusion) {
    const bool turns = fusion.channel_axis == 1;
    const auto image = [&](int value) { return turns ? channels_last(value) : as_traced(value); };
    std::vector<int> parameters(node.inputs.begin() + 1, node.inputs.end() - (fusion.adds ? 1 : 0));
    for (const int parameter : parameters) as_traced(parameter);
    const bool kept = std::ranges::all_of(parameters, [&](int value) { return is_input_[value]; });
    std::vector<int> inputs = add(make_folding(fusion), std::move(parameters), kept);
    inputs.insert(inputs.begin(), image(node.inputs[0]));
    if (fusion.adds) inputs.push_back(image(node.inputs.back()));

    Fusion folded = fusion;
    if (folded.convolution) folded.convolution->channels_last = true;
    folded.adds_bias = true;
    folded.normalization.reset();
    folded.channel_axis = 3;
    const Shape shape = graph_.values[node.outputs[0]].type.shape;
    if (!turns) return graph_.nodes.push_back({make_fused(folded, {shape}), inputs, node.outputs});
    const Type result{{shape[0], shape[2], shape[3], shape[1]}};
    replace_by_twin(node.outputs[0], add(make_fused(folded, result), inputs)[0]);
  }

  // Only if that saves turning an input back.
  bool add_twin(const Graph::Node& node) {
    const auto* op = dynamic_cast<const Rewritable*>(node.op.get());
    const auto is_missing = [&](int value) { return missing_[value]; };
    if (op == nullptr || std::ranges::none_of(node.inputs, is_missing)) return false;
    const OperatorPtr twin = op->for_channels_last(graph_.types_of(node.inputs));
    if (!twin) return false;
    std::vector<int> inputs = node.inputs;
    for (int& input : inputs) {
      if (graph_.values[input].type.shape.rank() == 4) input = channels_last(input);
    }
    replace_by_twin(node.outputs[0], add(twin, inputs)[0]);
    return true;
  }

  Graph graph_;
  // For each value that the graph had before:
  std::vector<bool> is_input_;
  std::vector<bool> missing_;  // So far only its twin is computed.
  std::vector<int> twins_;     // The same value as NHWC.
};

}  // namespace

// A fused node takes the place of the last that it absorbs, where all its inputs are ready.
Graph fuse(Graph graph) {
  const std::vector<Graph::Node*> users = sole_users(graph);
  std::vector<bool> is_fused(graph.nodes.size());
  const auto fused_at = [&](const Graph::Node* node) {
    return is_fused[node - graph.nodes.data()];
  };
  for (Graph::Node& first : graph.nodes) {
    std::optional<Fusion> fusion = fused_at(&first) ? std::nullopt : fusion_of(graph, first);
    if (!fusion || !(fusion->convolution || fusion->normalization)) continue;
    std::vector<int> inputs = first.inputs;
    Graph::Node* last = &first;
    for (Graph::Node* next = nullptr; (next = users[last->outputs[0]]) != nullptr; last = next) {
      const int value = last->outputs[0];
      const std::optional<Fusion> step = fused_at(next) ? std::nullopt : fusion_of(graph, *next);
      if (!step || (next->inputs[0] != value && !step->adds) || !fusion->append(*step)) break;
      std::ranges::remove_copy(next->inputs, std::back_inserter(inputs), value);
      last->op = nullptr;
      fused_at(next) = true;
    }
    // A bare convolution has nothing left to do.
    if (fusion->convolution && inputs.size() == 2 && !fusion->rectifies) continue;
    last->op = make_fused(*fusion, graph.values[last->outputs[0]].type);
    last->inputs = std::move(inputs);
  }
  std::erase_if(graph.nodes, [](const Graph::Node& node) { return !node.op; });
  return graph;
}

Graph for_tensor_cores(Graph graph) {
  return LayoutChanger(std::move(graph)).change();
}

}  // namespace heddle::runtime
