// Reading back what the nodes of a graph do.
#include "sim/abi/cudart/graph_front.hpp"
#include "sim/device/arrays.hpp"
#include "sim/device/graph_memory.hpp"

namespace {

cudaPitchedPtr pitched(const Box& box) {
  return {.ptr = reinterpret_cast<void*>(box.begin),
          .pitch = box.pitch,
          .ysize = box.depth > 1 ? box.slice_pitch / box.pitch : 0};
}

cudaMemcpy3DParms parameters_of(const Copy& copy) {
  cudaMemcpy3DParms parameters{.extent = {copy.to.width, copy.to.height, copy.to.depth},
                               .kind = copy.kind};
  const auto describe = [&](const Box& box, cudaArray_t& handle, cudaPos& position,
                            cudaPitchedPtr& memory) {
    const Array* array = array_at(box.begin);
    if (array == nullptr) {
      memory = pitched(box);
      return;
    }
    const ptx::TextureLevel& texels = array->texels;
    const uint64_t offset = box.begin - texels.begin;
    const uint32_t unit = array->shape.format.bytes();
    handle = array->handle<cudaArray_t>();
    position = {offset % texels.pitch / unit, offset / texels.pitch % texels.size[1],
                offset / texels.pitch / texels.size[1]};
    parameters.extent.width = box.width / unit;
  };
  describe(copy.from, parameters.srcArray, parameters.srcPos, parameters.srcPtr);
  describe(copy.to, parameters.dstArray, parameters.dstPos, parameters.dstPtr);
  return parameters;
}

cudaMemcpy3DParms described(const CopyCall& call) {
  cudaMemcpy3DParms parameters = call.given ? *call.given : parameters_of(call.copy);
  // A driver has no use for the logical width, and does not keep it.
  parameters.srcPtr.xsize = parameters.dstPtr.xsize = 0;
  return parameters;
}

cudaEvent_t event_of(cudaGraphNode_t node, cudaGraphNodeType type) {
  return node_to_read(node, type).action.event->handle<cudaEvent_t>();
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call(__func__, [&] { required(type) = node_to_read(node).action.type; });
}

HEDDLE_EXPORT cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle,
                                                       cudaKernelNodeParams* parameters) {
  return call(__func__, [&] {
    GraphNode& node = node_to_read(handle, cudaGraphNodeTypeKernel);
    const KernelCall* kernel = std::get_if<KernelCall>(&node.action.parameters);
    // The runtime knows nothing of a library's kernels.
    require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
    const KernelLaunch& launch = kernel->launch;
    required(parameters) = {const_cast<void*>(launch.function), launch.grid, launch.block,
                            static_cast<unsigned>(launch.shared_bytes), node.lend_arguments()};
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node,
                                                          cudaKernelNodeAttrID id,
                                                          cudaKernelNodeAttrValue* value) {
  return call(__func__, [&] { required(value) = node_attribute(node_to_read(node).action, id); });
}

HEDDLE_EXPORT cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node,
                                                       cudaMemcpy3DParms* parameters) {
  return call(__func__,
              [&] { required(parameters) = described(node_to_read(node).action.get<CopyCall>()); });
}

HEDDLE_EXPORT cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node,
                                                       cudaMemsetParams* parameters) {
  return call(__func__, [&] {
    const Fill& fill = node_to_read(node).action.get<Fill>();
    required(parameters) = {.dst = reinterpret_cast<void*>(fill.box.begin),
                            .pitch = fill.box.pitch,
                            .value = fill.value,
                            .elementSize = fill.element_bytes,
                            .width = fill.box.width / fill.element_bytes,
                            .height = fill.box.height};
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node,
                                                     cudaHostNodeParams* parameters) {
  return call(__func__,
              [&] { required(parameters) = node_to_read(node).action.get<cudaHostNodeParams>(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node,
                                                           cudaEvent_t* event) {
  return call(__func__, [&] { required(event) = event_of(node, cudaGraphNodeTypeEventRecord); });
}

HEDDLE_EXPORT cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return call(__func__, [&] { required(event) = event_of(node, cudaGraphNodeTypeWaitEvent); });
}

HEDDLE_EXPORT cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node,
                                                          cudaGraph_t* child) {
  return call(__func__,
              [&] { required(child) = required(node_to_read(node).child).handle<cudaGraph_t>(); });
}

HEDDLE_EXPORT cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                                         cudaMemAllocNodeParams* request) {
  return call(__func__, [&] {
    required(request) = request_of(*node_to_read(node, cudaGraphNodeTypeMemAlloc).action.memory);
  });
}

HEDDLE_EXPORT cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return call(__func__, [&] {
    const Allocation& memory = *node_to_read(node, cudaGraphNodeTypeMemFree).action.memory;
    required(static_cast<void**>(pointer)) = reinterpret_cast<void*>(memory.range.begin);
  });
}
