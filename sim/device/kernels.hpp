// Launching kernels: the limits that a launch must keep, and the work that it becomes.
#pragma once

#include <driver_types.h>

#include "sim/device/modules.hpp"
#include "sim/device/stream.hpp"
#include "sim/ptx/launch.hpp"

namespace heddle::sim::device {

struct KernelLaunch {
  const void* function = nullptr;  // Its host function, or its handle.
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  void** arguments = nullptr;  // Points to each of them. They are copied.
  bool cooperative = false;
  bool unchecked = false;  // Made with <<<>>>, which returns nothing.
};

// One attribute of cudaLaunchKernelEx or cuLaunchKernelEx. Only the member that `id` names counts.
struct LaunchAttribute {
  cudaLaunchAttributeID id = cudaLaunchAttributeIgnore;
  bool cooperative = false;
  dim3 cluster;
};

// What a program can ask about a kernel.
struct KernelAttributes {
  int max_threads_per_block = 0;
  size_t static_shared_bytes = 0;
  size_t constant_bytes = 0;
  size_t local_bytes = 0;
  int registers = 0;
  int ptx_architecture = 0;  // 80 for sm_80.
  int binary_architecture = 0;
  int max_dynamic_shared_bytes = 0;
  int preferred_carveout = 0;
};

// Refuses an attribute that is not modelled. One that is a mere hint changes nothing.
void apply_attribute(const LaunchAttribute& attribute, KernelLaunch& launch);

// Fails the call if the launch breaks a limit.
Work kernel_work(const KernelLaunch& launch, const Device& device);
void launch_kernel(const KernelLaunch& launch, Stream& stream);

KernelAttributes attributes_of(const Function& function, const Device& device);
void set_attribute(Function& function, const Device& device, cudaFuncAttribute attribute,
                   int value);
// How many blocks of that shape one multiprocessor holds.
int resident_blocks(const Function& function, const Device& device, int threads,
                    size_t shared_bytes);
// The most dynamic shared memory with which one multiprocessor still holds that many blocks.
size_t available_shared_bytes(const Function& function, const Device& device, int blocks,
                              int threads);

}  // namespace heddle::sim::device
