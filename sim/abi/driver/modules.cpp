// Modules and libraries, their kernels, and launches. A module is a library that is bound to one
// context, and a function and a kernel are the same thing.
#include <array>
#include <bit>
#include <span>

#include "sim/abi/driver/front.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/cluster_occupancy.hpp"
#include "sim/device/hidden_waits.hpp"
#include "sim/device/jit_options.hpp"
#include "sim/device/kernel_attributes.hpp"
#include "sim/device/launch_attributes.hpp"

namespace {

template <typename Handle>
CUresult load(const char* name, Needs needs, Handle* module, const void* image,
              const LoadOptions& options = {}) {
  return driver_call(name, needs, [&] {
    require(module != nullptr && image != nullptr);
    apply_load_options(options);
    FatBinary& binary = load_image(image);
    if (needs.context) {
      binary.context = current_context();
      wait_until_idle(current_device(), "loads a module");
    }
    *module = binary.handle<Handle>();
  });
}

template <typename Handle>
CUresult load_file(const char* name, Needs needs, Handle* module, const char* path,
                   const LoadOptions& options = {}) {
  const SimulatorScope scope;
  const std::optional<std::string> image = path != nullptr ? contents_of_file(path) : std::nullopt;
  if (!image) return driver_call(name, needs, [] { fail(cudaErrorFileNotFound); });
  return load(name, needs, module, image->c_str(), options);
}

template <typename Handle>
CUresult find_kernel(const char* name, Handle* function, const void* module, const char* kernel) {
  return driver_call(name, kInit, [&] {
    require(function != nullptr && kernel != nullptr);
    *function = function_in(binary_named(module), kernel).handle<Handle>();
  });
}

CUresult find_variable(const char* name, CUdeviceptr* address, size_t* bytes, const void* module,
                       const char* variable) {
  return driver_call(name, kContext, [&] {
    require(variable != nullptr && (address != nullptr || bytes != nullptr));
    const Range range = variable_in(binary_named(module), variable).range;
    if (address != nullptr) *address = range.begin;
    if (bytes != nullptr) *bytes = range.size();
  });
}

int attribute_value(const Function& function, const Device& device,
                    CUfunction_attribute attribute) {
  const cudaFuncAttributes all = attributes_of(function, device);
  // In the order of CUfunction_attribute.
  const std::array<int, CU_FUNC_ATTRIBUTE_MAX> values = {all.maxThreadsPerBlock,
                                                         static_cast<int>(all.sharedSizeBytes),
                                                         static_cast<int>(all.constSizeBytes),
                                                         static_cast<int>(all.localSizeBytes),
                                                         all.numRegs,
                                                         all.ptxVersion,
                                                         all.binaryVersion,
                                                         all.cacheModeCA,
                                                         all.maxDynamicSharedSizeBytes,
                                                         all.preferredShmemCarveout,
                                                         all.clusterDimMustBeSet,
                                                         all.requiredClusterWidth,
                                                         all.requiredClusterHeight,
                                                         all.requiredClusterDepth,
                                                         all.nonPortableClusterSizeAllowed,
                                                         all.clusterSchedulingPolicyPreference};
  require(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX);
  return values[attribute];
}

// `extra` may give the arguments as one packed buffer.
std::vector<void*> arguments_in(void** extra, const ptx::Kernel& kernel) {
  std::byte* buffer = nullptr;
  size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<std::byte*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = required(static_cast<size_t*>(extra[1]));
    }
  }
  std::vector<void*> arguments;
  for (const ptx::Parameter& parameter : kernel.parameters) {
    require(buffer != nullptr && parameter.offset + parameter.size <= bytes);
    arguments.push_back(buffer + parameter.offset);
  }
  return arguments;
}

KernelLaunch request_of(const CUlaunchConfig& config, CUfunction function) {
  KernelLaunch launch = {function,
                         {config.gridDimX, config.gridDimY, config.gridDimZ},
                         {config.blockDimX, config.blockDimY, config.blockDimZ},
                         config.sharedMemBytes};
  require(config.attrs != nullptr || config.numAttrs == 0);
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    apply_attribute(std::bit_cast<cudaLaunchAttribute>(attribute), launch);
  }
  return launch;
}

void launch_with(const CUlaunchConfig& config, CUfunction function, void** arguments,
                 void** extra) {
  KernelLaunch launch = request_of(config, function);
  launch.arguments = arguments;
  std::vector<void*> unpacked;
  if (extra != nullptr) {
    require(arguments == nullptr);
    unpacked = arguments_in(extra, *function_named(function).kernel);
    launch.arguments = unpacked.data();
  }
  launch_kernel(launch, stream_named(config.hStream));
}

}  // namespace

HEDDLE_EXPORT CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return load_file(__func__, kContext, module, path);
}

HEDDLE_EXPORT CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return load(__func__, kContext, module, image);
}

HEDDLE_EXPORT CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                                          CUjit_option* options, void** values) {
  return load(__func__, kContext, module, image, {count, options, values});
}

HEDDLE_EXPORT CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return load(__func__, kContext, module, image);
}

HEDDLE_EXPORT CUresult cuLibraryLoadData(CUlibrary* library, const void* image,
                                         CUjit_option* options, void** values, unsigned count,
                                         CUlibraryOption* library_options, void**,
                                         unsigned library_count) {
  return load(__func__, kInit, library, image,
              {count, options, values, library_count, library_options});
}

HEDDLE_EXPORT CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path,
                                             CUjit_option* options, void** values, unsigned count,
                                             CUlibraryOption* library_options, void**,
                                             unsigned library_count) {
  return load_file(__func__, kInit, library, path,
                   {count, options, values, library_count, library_options});
}

HEDDLE_EXPORT CUresult cuModuleUnload(CUmodule module) {
  return driver_call(__func__, kInit, [&] {
    const Context* owner = binary_named(module).context;
    forbid_unsafe_call();
    if (const auto wait = optional_wait(true)) {
      wait_for_device(owner != nullptr ? device_of(*owner) : current_device(), *wait);
    }
    unload_image(binary_named(module));
  });
}

HEDDLE_EXPORT CUresult cuLibraryUnload(CUlibrary library) {
  return driver_call(__func__, kInit, [&] {
    forbid_unsafe_call();
    binary_named(library).destroy();
  });
}

HEDDLE_EXPORT CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driver_call(__func__, kContext, [&] {
    current_device().loading.load(binary_named(library), current_device());
    required(module) = binary_named(library).handle<CUmodule>();
  });
}

HEDDLE_EXPORT CUresult cuModuleGetFunction(CUfunction* function, CUmodule module,
                                           const char* name) {
  return find_kernel(__func__, function, module, name);
}

HEDDLE_EXPORT CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return find_kernel(__func__, kernel, library, name);
}

HEDDLE_EXPORT CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module,
                                         const char* name) {
  return find_variable("cuModuleGetGlobal", address, bytes, module, name);
}

HEDDLE_EXPORT CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                                          const char* name) {
  return find_variable(__func__, address, bytes, library, name);
}

HEDDLE_EXPORT CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return driver_call(__func__, kContext, [&] {
    required(function) = loaded_function(kernel, current_device()).handle<CUfunction>();
  });
}

HEDDLE_EXPORT CUresult cuFuncGetName(const char** name, CUfunction function) {
  return driver_call(__func__, kInit,
                     [&] { required(name) = function_named(function).kernel->name.c_str(); });
}

HEDDLE_EXPORT CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return driver_call(__func__, kInit,
                     [&] { required(name) = function_named(kernel).kernel->name.c_str(); });
}

HEDDLE_EXPORT CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute,
                                          CUfunction function) {
  return driver_call(__func__, kInit, [&] {
    required(value) = attribute_value(function_named(function), current_device(), attribute);
  });
}

HEDDLE_EXPORT CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute,
                                            CUkernel kernel, CUdevice device) {
  return driver_call(__func__, kInit, [&] {
    required(value) = attribute_value(function_named(kernel), device_numbered(device), attribute);
  });
}

HEDDLE_EXPORT CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                                          int value) {
  return driver_call(__func__, kInit, [&] {
    set_attribute(function_named(function), current_device(),
                  static_cast<cudaFuncAttribute>(attribute), value);
  });
}

HEDDLE_EXPORT CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value,
                                            CUkernel kernel, CUdevice device) {
  return driver_call(__func__, kInit, [&] {
    set_attribute(function_named(kernel), device_numbered(device),
                  static_cast<cudaFuncAttribute>(attribute), value);
  });
}

HEDDLE_EXPORT CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return driver_call(__func__, kInit, [&] {
    set_cache_preference(function_named(function).cache_preference, preference);
  });
}

HEDDLE_EXPORT CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function,
                                                                   int threads, size_t shared) {
  return driver_call(__func__, kInit, [&] {
    required(blocks) =
        occupancy_of(function_named(function), current_device(), threads, shared).blocks;
  });
}

HEDDLE_EXPORT CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                                    const CUlaunchConfig* config) {
  return driver_call(__func__, kContext, [&] {
    required(clusters) =
        most_active_clusters(request_of(required(config), function), current_device());
  });
}

HEDDLE_EXPORT CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                                          const CUlaunchConfig* config) {
  return driver_call(__func__, kContext, [&] {
    required(blocks) =
        largest_potential_cluster(request_of(required(config), function), current_device());
  });
}

HEDDLE_EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                      unsigned grid_z, unsigned block_x, unsigned block_y,
                                      unsigned block_z, unsigned shared, CUstream stream,
                                      void** arguments, void** extra) {
  return driver_call(__func__, context_or(stream), [&] {
    launch_with({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream}, function,
                arguments, extra);
  });
}
HEDDLE_DRIVER_PER_THREAD(cuLaunchKernel,
                         (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          CUstream stream, void** arguments, void** extra),
                         function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                         or_per_thread(stream), arguments, extra)

HEDDLE_EXPORT CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x,
                                                 unsigned grid_y, unsigned grid_z, unsigned block_x,
                                                 unsigned block_y, unsigned block_z,
                                                 unsigned shared, CUstream stream,
                                                 void** arguments) {
  return driver_call(__func__, context_or(stream), [&] {
    const dim3 grid = {grid_x, grid_y, grid_z};
    const dim3 block = {block_x, block_y, block_z};
    launch_kernel({function, grid, block, shared, arguments, true}, stream_named(stream));
  });
}
HEDDLE_DRIVER_PER_THREAD(cuLaunchCooperativeKernel,
                         (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          CUstream stream, void** arguments),
                         function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                         or_per_thread(stream), arguments)

HEDDLE_EXPORT CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function,
                                        void** arguments, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return driver_call(__func__, context_or(config->hStream),
                     [&] { launch_with(*config, function, arguments, extra); });
}

HEDDLE_EXPORT CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig* config, CUfunction function,
                                             void** arguments, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  CUlaunchConfig changed = *config;
  changed.hStream = or_per_thread(config->hStream);
  return cuLaunchKernelEx(&changed, function, arguments, extra);
}
