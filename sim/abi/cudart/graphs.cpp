// Graphs as wholes: their shape, and making and launching executable ones.
#include <algorithm>

#include "sim/abi/cudart/front.hpp"

namespace {

using Nodes = std::vector<const GraphNode*>;

// With no array, gives the count. Otherwise fills the array, with nulls after the last node.
void list(const Nodes& nodes, cudaGraphNode_t* array, size_t* count,
          cudaGraphEdgeData* edges = nullptr) {
  const size_t room = array == nullptr ? 0 : required(count);
  for (size_t index = 0; index < room; ++index) {
    array[index] = index < nodes.size() ? nodes[index]->handle<cudaGraphNode_t>() : nullptr;
    if (edges != nullptr) edges[index] = {};
  }
  required(count) = array == nullptr ? nodes.size() : std::min(room, nodes.size());
}

template <typename Predicate>
Nodes nodes_of(const Graph& graph, const Predicate& wanted) {
  Nodes nodes;
  std::ranges::copy_if(graph.nodes, std::back_inserter(nodes), wanted);
  return nodes;
}

bool depends_on(const GraphNode& node, const GraphNode& other) {
  return std::ranges::find(node.dependencies, &other) != node.dependencies.end();
}

// Edge data lets a kernel start early, which it need not do.
cudaError_t change_edges(const char* name, cudaGraph_t handle, const cudaGraphNode_t* from,
                         const cudaGraphNode_t* to, size_t count, bool add) {
  return call(name, [&] {
    const Graph& graph = graph_named(handle);
    require(count == 0 || (from != nullptr && to != nullptr));
    for (size_t index = 0; index < count; ++index) {
      const std::array pair = {from[index], to[index]};
      const std::vector<GraphNode*> ends = graph.nodes_named(pair.data(), pair.size());
      require(depends_on(*ends[1], *ends[0]) != add);
      std::erase(ends[1]->dependencies, ends[0]);
      if (add) ends[1]->dependencies.push_back(ends[0]);
    }
  });
}

void instantiate(cudaGraphExec_t* executable, cudaGraph_t graph, uint64_t flags) {
  required(executable) = graph_named(graph).instantiate(flags).handle<cudaGraphExec_t>();
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0);
    required(graph) = this_process().graphs.create().handle<cudaGraph_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call(__func__, [&] { graph_named(graph).destroy_with_nodes(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call(__func__,
              [&] { required(clone) = graph_named(graph).clone().handle<cudaGraph_t>(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original,
                                                   cudaGraph_t clone) {
  return call(__func__, [&] {
    const std::vector<GraphNode*>& nodes = graph_named(clone).nodes;
    const auto copy = std::ranges::find(nodes, &node_named(original), &GraphNode::original);
    require(copy != nodes.end());
    required(found) = (*copy)->handle<cudaGraphNode_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return call(__func__, [&] { node_named(handle).graph->remove(node_named(handle)); });
}

HEDDLE_EXPORT cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                   const cudaGraphNode_t* to,
                                                   const cudaGraphEdgeData*, size_t count) {
  return change_edges(__func__, graph, from, to, count, true);
}

HEDDLE_EXPORT cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph,
                                                      const cudaGraphNode_t* from,
                                                      const cudaGraphNode_t* to,
                                                      const cudaGraphEdgeData*, size_t count) {
  return change_edges(__func__, graph, from, to, count, false);
}

HEDDLE_EXPORT cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes,
                                            size_t* count) {
  return call(__func__, [&] {
    list(nodes_of(graph_named(graph), [](const GraphNode*) { return true; }), nodes, count);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes,
                                                size_t* count) {
  return call(__func__, [&] {
    const auto is_root = [](const GraphNode* node) { return node->dependencies.empty(); };
    list(nodes_of(graph_named(graph), is_root), nodes, count);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from,
                                            cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                                            size_t* count) {
  return call(__func__, [&] {
    Nodes sources;
    Nodes targets;
    for (const GraphNode* node : graph_named(graph).nodes) {
      sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
      targets.resize(sources.size(), node);
    }
    size_t room = required(count);
    list(sources, from, &room, edges);
    list(targets, to, count);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                       cudaGraphEdgeData* edges, size_t* count) {
  return call(__func__, [&] {
    const std::vector<GraphNode*>& dependencies = node_named(node).dependencies;
    list({dependencies.begin(), dependencies.end()}, nodes, count, edges);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle,
                                                         cudaGraphNode_t* nodes,
                                                         cudaGraphEdgeData* edges, size_t* count) {
  return call(__func__, [&] {
    const GraphNode& node = node_named(handle);
    const auto follows = [&](const GraphNode* other) { return depends_on(*other, node); };
    list(nodes_of(*node.graph, follows), nodes, count, edges);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call(__func__, [&] { required(type) = node_named(node).action.type; });
}

HEDDLE_EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                               unsigned long long flags) {
  return call(__func__, [&] { instantiate(executable, graph, flags); });
}

HEDDLE_EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable,
                                                        cudaGraph_t graph,
                                                        unsigned long long flags) {
  return call(__func__, [&] { instantiate(executable, graph, flags); });
}

HEDDLE_EXPORT cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable,
                                                         cudaGraph_t graph,
                                                         cudaGraphInstantiateParams* parameters) {
  return call(__func__, [&] {
    required(parameters).result_out = cudaGraphInstantiateInvalidStructure;
    parameters->errNode_out = nullptr;
    instantiate(executable, graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}
HEDDLE_PER_THREAD(cudaGraphInstantiateWithParams,
                  (cudaGraphExec_t * executable, cudaGraph_t graph,
                   cudaGraphInstantiateParams* how),
                  executable, graph, how)

HEDDLE_EXPORT cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable,
                                                unsigned long long* flags) {
  return call(__func__, [&] { required(flags) = executable_named(executable).flags(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                              cudaGraphExecUpdateResultInfo* outcome) {
  return call(__func__, [&] {
    required(outcome) = {executable_named(executable).update(graph_named(graph))};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                  unsigned enabled) {
  return call(__func__,
              [&] { executable_named(executable).enabled(node_named(node)) = enabled != 0; });
}

HEDDLE_EXPORT cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                  unsigned* enabled) {
  return call(__func__, [&] {
    required(enabled) = executable_named(executable).enabled(node_named(node)) ? 1 : 0;
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call(__func__, [&] {
    executable_named(executable);
    submit(stream_named(stream), work_of_call(), cudaGraphNodeTypeEmpty);
  });
}
HEDDLE_PER_THREAD(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream), executable,
                  or_per_thread(stream))

HEDDLE_EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call(__func__, [&] { executable_named(executable).launch(stream_named(stream)); });
}
HEDDLE_PER_THREAD(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream), executable,
                  or_per_thread(stream))

HEDDLE_EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call(__func__, [&] { executable_named(executable).destroy(); });
}

// The memory of graphs is charged only while it is in use, so there is nothing to trim.
HEDDLE_EXPORT cudaError_t cudaDeviceGraphMemTrim(int device) {
  return call(__func__, [&] { device_numbered(device); });
}
