// What nvcc's generated code calls to register and launch kernels, and the calls about kernels.
#include "sim/device/kernels.hpp"

#include "sim/abi/cudart/front.hpp"
#include "sim/device/cluster_occupancy.hpp"
#include "sim/device/kernel_attributes.hpp"
#include "sim/device/launch_attributes.hpp"

namespace {

// The code that a compiler makes of <<<>>> pops a configuration, launches through one of two calls,
// and drops the status.
cudaError_t launch(const char* name, KernelLaunch launch, cudaStream_t stream) {
  const SimulatorScope scope;
  launch.unchecked = std::exchange(this_thread().popped_configuration, false);
  return call(launch.unchecked ? "a kernel launch" : name,
              [&] { launch_kernel(launch, stream_named(stream)); });
}

Function& loaded(const void* function) {
  return loaded_function(function, current_device());
}

cudaError_t occupancy(const char* name, int* blocks, const void* function, int threads,
                      size_t shared_bytes, unsigned flags) {
  return call(name, [&] {
    require(flags == cudaOccupancyDefault || flags == cudaOccupancyDisableCachingOverride);
    required(blocks) =
        occupancy_of(loaded(function), current_device(), threads, shared_bytes).blocks;
  });
}

KernelLaunch request_of(const cudaLaunchConfig_t& config, const void* function,
                        void** arguments = nullptr) {
  require(config.attrs != nullptr || config.numAttrs == 0);
  KernelLaunch request = {function, config.gridDim, config.blockDim, config.dynamicSmemBytes,
                          arguments};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    apply_attribute(attribute, request);
  }
  return request;
}

}  // namespace

HEDDLE_EXPORT void** __cudaRegisterFatBinary(void* image) {
  const SimulatorScope scope;
  checks::excuse_variables_of_launches();
  return register_binary(image).handle<void**>();
}

HEDDLE_EXPORT void __cudaRegisterFatBinaryEnd(void**) {}

HEDDLE_EXPORT void __cudaUnregisterFatBinary(void**) {}

HEDDLE_EXPORT void __cudaRegisterFunction(void** binary, const char* stub, char*, const char* name,
                                          int, uint3*, uint3*, dim3*, dim3*, int*) {
  const SimulatorScope scope;
  register_function(binary_named(binary), stub, name);
}

HEDDLE_EXPORT void __cudaRegisterVar(void** binary, char* host_variable, char*, const char* name,
                                     int, size_t, int, int) {
  const SimulatorScope scope;
  register_variable(binary_named(binary), host_variable, name);
}

HEDDLE_EXPORT void __cudaRegisterManagedVar(void** binary, void** pointer, char*, const char* name,
                                            int, size_t, int, int) {
  const SimulatorScope scope;
  register_managed_variable(binary_named(binary), pointer, name);
}

// Called before the host first touches a managed variable. Returns whether they are ready.
HEDDLE_EXPORT char __cudaInitModule(void** binary) {
  const cudaError_t status = call("a first use of a managed variable", CallType::kPassive,
                                  [&] { load_variables(binary_named(binary), current_device()); });
  const SimulatorScope scope;
  checks::excuse_flag_of_managed_variables(binary);
  return status == cudaSuccess ? 1 : 0;
}

HEDDLE_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                                   cudaStream_t stream) {
  const SimulatorScope scope;
  this_thread().configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

HEDDLE_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                     cudaStream_t* stream) {
  return call("a kernel launch", CallType::kPassive, [&] {
    auto& configurations = this_thread().configurations;
    require(!configurations.empty(), cudaErrorMissingConfiguration);
    *grid = configurations.back().grid;
    *block = configurations.back().block;
    *shared_bytes = configurations.back().shared_bytes;
    *stream = configurations.back().stream;
    configurations.pop_back();
    this_thread().popped_configuration = true;
  });
}

HEDDLE_EXPORT cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return call(__func__, CallType::kPassive, [&] {
    const Function* function = find_function(stub);
    require(function != nullptr, cudaErrorInvalidDeviceFunction);
    required(kernel) = function->handle<cudaKernel_t>();
  });
}

HEDDLE_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return cudaGetKernel(kernel, stub);
}

HEDDLE_EXPORT cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return call(__func__, [&] { required(function) = loaded(stub).handle<cudaFunction_t>(); });
}

HEDDLE_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                             void** arguments, size_t shared, cudaStream_t stream) {
  return launch(__func__, {kernel, grid, block, shared, arguments}, stream);
}
HEDDLE_PER_THREAD(__cudaLaunchKernel,
                  (cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                   cudaStream_t stream),
                  kernel, grid, block, arguments, shared, or_per_thread(stream))

HEDDLE_EXPORT cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block,
                                           void** arguments, size_t shared, cudaStream_t stream) {
  return launch(__func__, {function, grid, block, shared, arguments}, stream);
}
HEDDLE_PER_THREAD(cudaLaunchKernel,
                  (const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                   cudaStream_t stream),
                  function, grid, block, arguments, shared, or_per_thread(stream))

HEDDLE_EXPORT cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                                      void** arguments, size_t shared,
                                                      cudaStream_t stream) {
  return launch(__func__, {function, grid, block, shared, arguments, true}, stream);
}
HEDDLE_PER_THREAD(cudaLaunchCooperativeKernel,
                  (const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                   cudaStream_t stream),
                  function, grid, block, arguments, shared, or_per_thread(stream))

HEDDLE_EXPORT cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config,
                                              const void* function, void** arguments) {
  return call(__func__, [&] {
    const KernelLaunch request = request_of(required(config), function, arguments);
    launch_kernel(request, stream_named(config->stream));
  });
}

HEDDLE_EXPORT cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t* config,
                                                   const void* function, void** arguments) {
  if (config == nullptr) return cudaLaunchKernelExC(config, function, arguments);
  cudaLaunchConfig_t changed = *config;
  changed.stream = or_per_thread(config->stream);
  return cudaLaunchKernelExC(&changed, function, arguments);
}

HEDDLE_EXPORT cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                                const void* function) {
  return call(__func__,
              [&] { required(attributes) = attributes_of(loaded(function), current_device()); });
}

HEDDLE_EXPORT cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute,
                                               int value) {
  return call(__func__,
              [&] { set_attribute(loaded(function), current_device(), attribute, value); });
}

HEDDLE_EXPORT cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel,
                                                          cudaFuncAttribute attribute, int value,
                                                          int device) {
  return call(__func__, [&] {
    set_attribute(function_named(kernel), device_numbered(device), attribute, value);
  });
}

HEDDLE_EXPORT cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return call(__func__,
              [&] { set_cache_preference(loaded(function).cache_preference, preference); });
}

HEDDLE_EXPORT cudaError_t cudaFuncSetSharedMemConfig(const void* function,
                                                     cudaSharedMemConfig config) {
  return call(__func__, [&] {
    loaded(function);
    require(static_cast<unsigned>(config) <= cudaSharedMemBankSizeEightByte);
  });
}

HEDDLE_EXPORT cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return call(__func__, [&] { required(name) = function_named(function).kernel->name.c_str(); });
}

HEDDLE_EXPORT cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset,
                                               size_t* bytes) {
  return call(__func__, [&] {
    const std::vector<ptx::Parameter>& parameters = function_named(function).kernel->parameters;
    require(index < parameters.size());
    required(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].size;
  });
}

HEDDLE_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                                        const void* function,
                                                                        int threads,
                                                                        size_t shared) {
  return occupancy(__func__, blocks, function, threads, shared, cudaOccupancyDefault);
}

HEDDLE_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* function, int threads, size_t shared, unsigned flags) {
  return occupancy(__func__, blocks, function, threads, shared, flags);
}

HEDDLE_EXPORT cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes,
                                                                    const void* function,
                                                                    int blocks, int threads) {
  return call(__func__, [&] {
    required(bytes) = available_shared_bytes(loaded(function), current_device(), blocks, threads);
  });
}

HEDDLE_EXPORT cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                                         const cudaLaunchConfig_t* config) {
  return call(__func__, [&] {
    required(clusters) =
        most_active_clusters(request_of(required(config), function), current_device());
  });
}

HEDDLE_EXPORT cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                               const cudaLaunchConfig_t* config) {
  return call(__func__, [&] {
    required(blocks) =
        largest_potential_cluster(request_of(required(config), function), current_device());
  });
}
