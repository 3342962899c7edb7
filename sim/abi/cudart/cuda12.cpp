// The calls that CUDA 12's runtime has and 13's lacks, and those whose arguments differ. Each
// passes its arguments on to the form of CUDA 13.
#include <cstddef>
#include <cstring>

#include "sim/abi/cudart/front.hpp"
#include "sim/abi/older_version.hpp"

namespace {

constexpr int kCuda12Version = 12090;

cudaMemLocation location_numbered(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                                   : cudaMemLocation{cudaMemLocationTypeDevice, device};
}

}  // namespace

// The numbered forms that CUDA 13 has under the plain names.
HEDDLE_ALSO_NAMED(cudaEventElapsedTime_v2, cudaEventElapsedTime);
HEDDLE_ALSO_NAMED(cudaGraphAddDependencies_v2, cudaGraphAddDependencies);
HEDDLE_ALSO_NAMED(cudaGraphAddNode_v2, cudaGraphAddNode);
HEDDLE_ALSO_NAMED(cudaGraphGetEdges_v2, cudaGraphGetEdges);
HEDDLE_ALSO_NAMED(cudaGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies);
HEDDLE_ALSO_NAMED(cudaGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes);
HEDDLE_ALSO_NAMED(cudaGraphRemoveDependencies_v2, cudaGraphRemoveDependencies);
HEDDLE_ALSO_NAMED(cudaMemAdvise_v2, cudaMemAdvise);
HEDDLE_ALSO_NAMED(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync);
HEDDLE_ALSO_NAMED(cudaMemPrefetchAsync_v2_ptsz, cudaMemPrefetchAsync_ptsz);
HEDDLE_ALSO_NAMED(cudaStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo);
HEDDLE_ALSO_NAMED(cudaStreamGetCaptureInfo_v3_ptsz, cudaStreamGetCaptureInfo_ptsz);
HEDDLE_ALSO_NAMED(cudaStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies);
HEDDLE_ALSO_NAMED(cudaStreamUpdateCaptureDependencies_v2_ptsz,
                  cudaStreamUpdateCaptureDependencies_ptsz);

// The old names of the calls about a device.
HEDDLE_ALSO_NAMED(cudaThreadExit, cudaDeviceReset);
HEDDLE_ALSO_NAMED(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig);
HEDDLE_ALSO_NAMED(cudaThreadGetLimit, cudaDeviceGetLimit);
HEDDLE_ALSO_NAMED(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig);
HEDDLE_ALSO_NAMED(cudaThreadSetLimit, cudaDeviceSetLimit);
HEDDLE_ALSO_NAMED(cudaThreadSynchronize, cudaDeviceSynchronize);

HEDDLE_OLDER(12, cudaError_t, cudaRuntimeGetVersion)(int* version) {
  return call("cudaRuntimeGetVersion", CallType::kPassive,
              [&] { required(version) = kCuda12Version; });
}

// The version decides which form of a driver call the program gets.
HEDDLE_OLDER(12, cudaError_t, cudaGetDriverEntryPoint)
(const char* name, void** function, unsigned long long flags,
 cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, kCuda12Version, flags, status);
}

HEDDLE_OLDER(12, cudaError_t, cudaGetDriverEntryPoint_ptsz)
(const char* name, void** function, unsigned long long flags,
 cudaDriverEntryPointQueryResult* status) {
  if (flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
  return cudaGetDriverEntryPoint_so12(name, function, flags, status);
}

// Memory

HEDDLE_OLDER(12, cudaError_t, cudaPointerGetAttributes)(void* attributes, const void* pointer) {
  cudaPointerAttributes whole = {};
  const cudaError_t status =
      cudaPointerGetAttributes(attributes != nullptr ? &whole : nullptr, pointer);
  const SimulatorScope scope;
  if (status == cudaSuccess)
    std::memcpy(attributes, &whole, offsetof(cudaPointerAttributes, reserved));
  return status;
}

HEDDLE_OLDER(12, cudaError_t, cudaMemAdvise)
(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_numbered(device));
}

HEDDLE_OLDER(12, cudaError_t, cudaMemPrefetchAsync)
(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_numbered(device), 0, stream);
}

HEDDLE_OLDER(12, cudaError_t, cudaMemPrefetchAsync_ptsz)
(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync_so12(pointer, bytes, device, or_per_thread(stream));
}

// SIZE_MAX says that an error is not that of a particular copy.
HEDDLE_OLDER(12, cudaError_t, cudaMemcpyBatchAsync)
(void** to, void** from, size_t* bytes, size_t count, cudaMemcpyAttributes* attributes,
 size_t* starts, size_t sets, size_t* failed, cudaStream_t stream) {
  const cudaError_t status =
      cudaMemcpyBatchAsync(to, from, bytes, count, attributes, starts, sets, stream);
  if (status != cudaSuccess && failed != nullptr) *failed = SIZE_MAX;
  return status;
}

HEDDLE_OLDER(12, cudaError_t, cudaMemcpyBatchAsync_ptsz)
(void** to, void** from, size_t* bytes, size_t count, cudaMemcpyAttributes* attributes,
 size_t* starts, size_t sets, size_t* failed, cudaStream_t stream) {
  return cudaMemcpyBatchAsync_so12(to, from, bytes, count, attributes, starts, sets, failed,
                                   or_per_thread(stream));
}

// Graphs and capture, whose edges have no data in these forms

HEDDLE_OLDER(12, cudaError_t, cudaGraphAddNode)
(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies, size_t count,
 cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, dependencies, nullptr, count, parameters);
}

HEDDLE_OLDER(12, cudaError_t, cudaGraphAddDependencies)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

HEDDLE_OLDER(12, cudaError_t, cudaGraphRemoveDependencies)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

HEDDLE_OLDER(12, cudaError_t, cudaGraphGetEdges)
(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

HEDDLE_OLDER(12, cudaError_t, cudaGraphNodeGetDependencies)
(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

HEDDLE_OLDER(12, cudaError_t, cudaGraphNodeGetDependentNodes)
(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

HEDDLE_OLDER(12, cudaError_t, cudaStreamUpdateCaptureDependencies)
(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

HEDDLE_OLDER(12, cudaError_t, cudaStreamUpdateCaptureDependencies_ptsz)
(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies_so12(or_per_thread(stream), nodes, count, flags);
}

HEDDLE_EXPORT cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream,
                                                      cudaStreamCaptureStatus* status,
                                                      unsigned long long* id, cudaGraph_t* graph,
                                                      const cudaGraphNode_t** tail, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, tail, nullptr, count);
}
HEDDLE_PER_THREAD(cudaStreamGetCaptureInfo_v2,
                  (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                   cudaGraph_t* graph, const cudaGraphNode_t** tail, size_t* count),
                  or_per_thread(stream), status, id, graph, tail, count)

HEDDLE_OLDER(12, cudaError_t, cudaStreamGetCaptureInfo)
(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return cudaStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

HEDDLE_OLDER(12, cudaError_t, cudaStreamGetCaptureInfo_ptsz)
(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return cudaStreamGetCaptureInfo_so12(or_per_thread(stream), status, id);
}
