// Adding nodes to graphs, and changing what they do.
#include "sim/abi/cudart/front.hpp"
#include "sim/device/graph_memory.hpp"
#include "sim/device/host_functions.hpp"
#include "sim/device/transfers.hpp"

namespace {

KernelLaunch launch_of(const cudaKernelNodeParams* parameters) {
  if (required(parameters).extra != nullptr) refuse("kernel arguments passed in `extra`");
  return {parameters->func, parameters->gridDim, parameters->blockDim, parameters->sharedMemBytes,
          parameters->kernelParams};
}

NodeAction action_of(const cudaKernelNodeParams* parameters) {
  return {cudaGraphNodeTypeKernel, kernel_work(launch_of(parameters), current_device())};
}

NodeAction action_of(const Copy& copy) {
  return {cudaGraphNodeTypeMemcpy, copy_work(copy)};
}

NodeAction action_of(const cudaMemcpy3DParms* parameters) {
  return action_of(copy_of(required(parameters)));
}

NodeAction action_of(const cudaMemsetParams* parameters) {
  const cudaMemsetParams& fill = required(parameters);
  const Box box = Box::of(fill.dst, fill.width * fill.elementSize, fill.height, fill.pitch);
  return {cudaGraphNodeTypeMemset, fill_work({box, fill.value, fill.elementSize})};
}

NodeAction action_of(const cudaHostNodeParams* parameters) {
  const cudaHostNodeParams& host = required(parameters);
  return {cudaGraphNodeTypeHost, host_function_work(host.fn, host.userData)};
}

NodeAction action_of(cudaGraphNodeType type, cudaEvent_t event) {
  return {type, work_of_call(), &event_named(event)};
}

GraphNode& add(cudaGraphNode_t* handle, cudaGraph_t to, const cudaGraphNode_t* after, size_t count,
               NodeAction action) {
  Graph& graph = graph_named(to);
  required(handle);
  GraphNode& node = graph.add(std::move(action), graph.nodes_named(after, count));
  *handle = node.handle<cudaGraphNode_t>();
  return node;
}

GraphNode& change(cudaGraphNode_t handle, NodeAction action) {
  GraphNode& node = node_named(handle);
  require(node.action.type == action.type);
  node.action = std::move(action);
  return node;
}

void change(cudaGraphExec_t executable, cudaGraphNode_t node, NodeAction action) {
  executable_named(executable).replace(node_named(node), std::move(action));
}

}  // namespace

// Where a new node goes.
#define HEDDLE_PLACE \
  cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

// Defines the calls that add a node, change it, and change it in an executable graph. The last
// arguments are the parameters that they share.
#define HEDDLE_NODE(adder, setter, action, ...)                                        \
  HEDDLE_EXPORT cudaError_t cudaGraphAdd##adder(HEDDLE_PLACE, __VA_ARGS__) {           \
    return call(__func__, [&] { add(node, graph, after, count, action); });            \
  }                                                                                    \
  HEDDLE_EXPORT cudaError_t cudaGraph##setter(cudaGraphNode_t node, __VA_ARGS__) {     \
    return call(__func__, [&] { change(node, action); });                              \
  }                                                                                    \
  HEDDLE_EXPORT cudaError_t cudaGraphExec##setter(cudaGraphExec_t executable,          \
                                                  cudaGraphNode_t node, __VA_ARGS__) { \
    return call(__func__, [&] { change(executable, node, action); });                  \
  }

HEDDLE_NODE(MemcpyNode, MemcpyNodeSetParams, action_of(copy), const cudaMemcpy3DParms* copy)

HEDDLE_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, action_of(Copy::linear(to, from, bytes, kind)),
            void* to, const void* from, size_t bytes, cudaMemcpyKind kind)

HEDDLE_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
            action_of(Copy::to_symbol(symbol, from, bytes, offset, kind)), const void* symbol,
            const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)

HEDDLE_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
            action_of(Copy::from_symbol(to, symbol, bytes, offset, kind)), void* to,
            const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind)

HEDDLE_NODE(MemsetNode, MemsetNodeSetParams, action_of(fill), const cudaMemsetParams* fill)

HEDDLE_NODE(HostNode, HostNodeSetParams, action_of(host), const cudaHostNodeParams* host)

HEDDLE_NODE(EventRecordNode, EventRecordNodeSetEvent,
            action_of(cudaGraphNodeTypeEventRecord, event), cudaEvent_t event)

HEDDLE_NODE(EventWaitNode, EventWaitNodeSetEvent, action_of(cudaGraphNodeTypeWaitEvent, event),
            cudaEvent_t event)

HEDDLE_EXPORT cudaError_t cudaGraphAddKernelNode(HEDDLE_PLACE, const cudaKernelNodeParams* launch) {
  return call(__func__, [&] {
    add(node, graph, after, count, action_of(launch)).remember(launch_of(launch));
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                                       const cudaKernelNodeParams* launch) {
  return call(__func__, [&] { change(node, action_of(launch)).remember(launch_of(launch)); });
}

HEDDLE_EXPORT cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable,
                                                           cudaGraphNode_t node,
                                                           const cudaKernelNodeParams* launch) {
  return call(__func__, [&] { change(executable, node, action_of(launch)); });
}

HEDDLE_EXPORT cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                                       cudaKernelNodeParams* launch) {
  return call(__func__, [&] {
    const KernelLaunch& kept = node_named(node).kernel;
    required(launch) = {const_cast<void*>(kept.function), kept.grid, kept.block,
                        static_cast<unsigned>(kept.shared_bytes), kept.arguments};
    require(launch->func != nullptr);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphAddEmptyNode(HEDDLE_PLACE) {
  return call(__func__, [&] {
    add(node, graph, after, count, {cudaGraphNodeTypeEmpty, work_of_call()});
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphAddChildGraphNode(HEDDLE_PLACE, cudaGraph_t child) {
  return call(__func__, [&] {
    Graph& copy = graph_named(child).clone();
    add(node, graph, after, count, {cudaGraphNodeTypeGraph, work_of_call()}).child = &copy;
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node,
                                                          cudaGraph_t* child) {
  return call(__func__,
              [&] { required(child) = required(node_named(node).child).handle<cudaGraph_t>(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphAddMemAllocNode(HEDDLE_PLACE, cudaMemAllocNodeParams* request) {
  return call(__func__, [&] {
    require(required(request).bytesize > 0);
    MemoryPool& pool = default_pool(device_numbered(request->poolProps.location.id));
    const GraphNode& added =
        add(node, graph, after, count, allocation_action(request->bytesize, pool));
    request->dptr = reinterpret_cast<void*>(added.action.memory->range.begin);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphAddMemFreeNode(HEDDLE_PLACE, void* pointer) {
  return call(__func__,
              [&] { add(node, graph, after, count, free_action(graph_named(graph), pointer)); });
}
