// The device code that a program registers before main: fat binaries, kernels and variables.
//
// Registering only takes notes, since it happens in every execution and before the settings are
// final. A module is parsed when it is first needed and then outlives executions; its variables are
// allocated on each device that uses it.
#pragma once

#include <driver_types.h>
#include <vector_types.h>

#include <map>
#include <string_view>
#include <vector>

#include "sim/device/handles.hpp"
#include "sim/device/memory_block.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim::device {

struct Device;
struct Function;

struct FatBinary : Handled {
  const void* image = nullptr;
  ptx::Module* module = nullptr;
  const Context* context = nullptr;  // Null unless cuModuleLoad bound it to one context.
  std::map<const ptx::Kernel*, Function*> found;  // Those looked up through the driver.
  // Where the program keeps the address of each managed variable.
  std::vector<std::pair<void**, std::string_view>> managed_pointers;
  std::map<int, std::vector<Address>> variable_addresses;  // By device.
  std::map<size_t, Address> managed_addresses;             // By variable; all devices share them.
};

struct Function : Handled {
  FatBinary* binary = nullptr;
  const void* stub = nullptr;  // The host function that stands for the kernel, if any.
  std::string_view name;       // Mangled.
  const ptx::Kernel* kernel = nullptr;
  std::map<int, int> dynamic_shared_limits;  // By device, where the program has set one.
  int preferred_carveout = -1;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  dim3 required_cluster = {0, 0, 0};  // As cudaFuncSetAttribute has set it.
  bool allows_large_clusters = false;
  int cluster_policy = 0;
};

FatBinary& register_binary(const void* image);
// For the driver: PTX text, a fat binary or a cubin, which need not outlive the call. Fails the
// call if the GPU cannot run it.
FatBinary& load_image(const void* image);
// See ptx::ptx_in_link_input.
std::vector<std::string> ptx_to_link(const std::string& input, int architecture);
FatBinary& binary_named(const void* handle);
// Destroys a module that the program has loaded, with its variables.
void unload_image(FatBinary& binary);
// Those of `register_binary`, in order.
std::vector<const void*> registered_images();
// Whether the GPU that --gpu names has nothing to run in it, so that each use of it fails.
bool lacks_image(const FatBinary& binary);
// `stub` is the host function that stands for the kernel; null if there is none.
Function& register_function(FatBinary& binary, const void* stub, const char* name);
void register_variable(FatBinary& binary, const void* host_variable, const char* name);
void register_managed_variable(FatBinary& binary, void** pointer, const char* name);

// Finds a kernel by its host function or its handle. Null if there is none.
Function* find_function(const void* stub_or_handle);
// The same, ready to launch. Fails the call if there is none.
Function& function_named(const void* stub_or_handle);

// These fail the call if the module has none of that name.
Function& function_in(FatBinary& binary, std::string_view name);
Allocation& variable_in(FatBinary& binary, std::string_view name);

// The addresses of the module's variables on `device`, allocated and initialised on first use.
const std::vector<Address>& load_variables(FatBinary& binary, const Device& device);
// On the current device. Fails the call if the host variable stands for none.
Allocation& variable_named(const void* host_variable);

// Forgets the variables on a device that has been reset.
void unload_modules(int device);

}  // namespace heddle::sim::device
