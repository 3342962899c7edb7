// Makes the calls that differ between CUDA 12 and 13, and is built with either toolkit. It prints
// each check that fails, and at last the runtime's version. A GPU passes it too.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <thread>

#define CHECK(condition) \
  if (!(condition)) std::printf("line %d: %s\n", __LINE__, #condition)

// CUDA 13 gave these calls one more argument, for the data of edges.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

namespace {

__global__ void add_one(int* values) {
  values[threadIdx.x] += 1;
}

int attribute(cudaDeviceAttr which) {
  int value = -1;
  CHECK(cudaDeviceGetAttribute(&value, which, 0) == cudaSuccess);
  return value;
}

// A call must not write beyond the struct of the program's own version.
template <typename Struct>
struct Guarded {
  Guarded() { std::memset(after, 0x55, sizeof after); }
  ~Guarded() { CHECK(std::string(after, sizeof after) == std::string(sizeof after, 0x55)); }

  Struct value;
  char after[128];
};

void check_properties() {
  Guarded<cudaDeviceProp> guarded;
  const cudaDeviceProp& all = guarded.value;
  CHECK(cudaGetDeviceProperties(&guarded.value, 0) == cudaSuccess);
  CHECK(all.maxGridSize[2] == attribute(cudaDevAttrMaxGridDimZ));
  CHECK(all.major == attribute(cudaDevAttrComputeCapabilityMajor));
  CHECK(all.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
  CHECK(all.canMapHostMemory == attribute(cudaDevAttrCanMapHostMemory));
  CHECK(all.maxTexture1DMipmap == attribute(cudaDevAttrMaxTexture1DMipmappedWidth));
  CHECK(all.maxTexture2D[1] == attribute(cudaDevAttrMaxTexture2DHeight));
  CHECK(all.unifiedAddressing == attribute(cudaDevAttrUnifiedAddressing));
  CHECK(all.memoryBusWidth == attribute(cudaDevAttrGlobalMemoryBusWidth));
  CHECK(all.regsPerMultiprocessor == attribute(cudaDevAttrMaxRegistersPerMultiprocessor));
  CHECK(all.cooperativeLaunch == attribute(cudaDevAttrCooperativeLaunch));
  CHECK(int(all.sharedMemPerBlockOptin) == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  CHECK(all.clusterLaunch == attribute(cudaDevAttrClusterLaunch));
#if CUDART_VERSION < 13000
  CHECK(all.clockRate == attribute(cudaDevAttrClockRate));
  CHECK(all.deviceOverlap == 1);
  CHECK(all.computeMode == cudaComputeModeDefault);
  CHECK(all.maxTexture1DLinear == attribute(cudaDevAttrMaxTexture1DLinearWidth));
  CHECK(all.memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
  CHECK(all.singleToDoublePrecisionPerfRatio ==
        attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
#endif
}

void check_graphs(int* values, cudaStream_t stream) {
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_one<<<1, 4, 0, stream>>>(values);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* tail = nullptr;
  size_t count = 0;
  CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &tail, NO_EDGE_DATA & count) ==
        0);
  CHECK(status == cudaStreamCaptureStatusActive && count == 1);
  const cudaGraphNode_t first = tail[0];

  cudaGraphNode_t empty = nullptr;
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeEmpty};
  CHECK(cudaGraphAddNode(&empty, graph, &first, NO_EDGE_DATA 1, &parameters) == 0);
  CHECK(cudaStreamUpdateCaptureDependencies(stream, &empty, NO_EDGE_DATA 1,
                                            cudaStreamSetCaptureDependencies) == 0);
  add_one<<<1, 4, 0, stream>>>(values);
  CHECK(cudaStreamEndCapture(stream, &graph) == 0);

  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, NO_EDGE_DATA & count) == 0 && count == 2);
  CHECK(cudaGraphRemoveDependencies(graph, &first, &empty, NO_EDGE_DATA 1) == 0);
  CHECK(cudaGraphNodeGetDependentNodes(first, nullptr, NO_EDGE_DATA & count) == 0 && count == 0);
  CHECK(cudaGraphAddDependencies(graph, &first, &empty, NO_EDGE_DATA 1) == 0);
  CHECK(cudaGraphNodeGetDependencies(empty, nullptr, NO_EDGE_DATA & count) == 0 && count == 1);

  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph) == 0 && cudaGraphLaunch(executable, stream) == 0);
  int result = 0;
  cudaMemcpyAsync(&result, values, sizeof result, cudaMemcpyDeviceToHost, stream);
  CHECK(cudaStreamSynchronize(stream) == 0 && result == 2);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

template <typename Function>
Function driver_call(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function>(function);
}

void check_managed_memory(cudaStream_t stream) {
  int* managed = nullptr;
  cudaMallocManaged(&managed, 16);
#if CUDART_VERSION >= 13000
  const cudaMemLocation host = {cudaMemLocationTypeHost, 0};
  CHECK(cudaMemPrefetchAsync(managed, 16, {cudaMemLocationTypeDevice, 0}, 0, stream) == 0);
#else
  const int host = cudaCpuDeviceId;
  CHECK(cudaMemPrefetchAsync(managed, 16, 0, stream) == 0);
  CHECK(cudaMemPrefetchAsync(managed, 16, 99, stream) != 0 && cudaGetLastError() != 0);
#endif
  CHECK(cudaMemAdvise(managed, 16, cudaMemAdviseSetPreferredLocation, host) == 0);

  // The driver's forms of those two calls that take a device's number.
  using Advise = int (*)(int*, size_t, int, int);
  using Prefetch = int (*)(int*, size_t, int, cudaStream_t);
  CHECK(driver_call<Advise>("cuMemAdvise")(managed, 16, cudaMemAdviseSetPreferredLocation,
                                           cudaCpuDeviceId) == 0);
  CHECK(driver_call<Prefetch>("cuMemPrefetchAsync")(managed, 16, 0, stream) == 0);
  cudaFree(managed);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "";
  int* values = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&values, 16);
  cudaStreamCreate(&stream);
  cudaMemset(values, 0, 16);
  cudaDeviceSynchronize();
  if (mode == "bad-launch") {
    add_one<<<1, 4096>>>(values);
    return cudaFree(values);
  }
  if (mode == "race") {
    cudaStream_t other = nullptr;
    cudaStreamCreate(&other);
    add_one<<<1, 4, 0, other>>>(values);
  }

  std::thread(check_properties).join();
  Guarded<cudaPointerAttributes> pointer;
  CHECK(cudaPointerGetAttributes(&pointer.value, values) == 0);
  CHECK(pointer.value.type == cudaMemoryTypeDevice && pointer.value.devicePointer == values);
  check_graphs(values, stream);
  if (mode != "unmanaged") check_managed_memory(stream);
  cudaFree(values);

  int version = 0;
  cudaRuntimeGetVersion(&version);
#ifdef HAS_SHARED_RUNTIME
  int by_name = 0;
  reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "cudaRuntimeGetVersion"))(&by_name);
  CHECK(by_name == version);
#endif
  std::printf("CUDA %d\n", version / 1000);
}
