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

// Fails the call if the launch breaks a limit.
Work kernel_work(const KernelLaunch& launch, const Device& device);
void launch_kernel(const KernelLaunch& launch, Stream& stream);

cudaFuncAttributes attributes_of(const Function& function, const Device& device);
void set_attribute(Function& function, const Device& device, cudaFuncAttribute attribute,
                   int value);
// How many blocks of that shape one multiprocessor holds.
int resident_blocks(const Function& function, const Device& device, int threads,
                    size_t shared_bytes);

}  // namespace heddle::sim::device
