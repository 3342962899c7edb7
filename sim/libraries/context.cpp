#include "sim/libraries/context.hpp"

#include <fmt/core.h>

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::libraries {

Context::Context() : device_(&device::current_device()) {
  device::forbid_unsafe_call();
  device::require(
      !settings().fail_allocations || scheduler().choose(Choice::kFailAllocation, 2) == 0,
      cudaErrorMemoryAllocation);
}

bool Context::close() const {
  device::Device& owner = *device_;
  device::forbid_in_capture(owner);
  device::wait_for_device(owner, device::Ordering::kOrdered);
  return owner.failure != cudaSuccess && !device::this_process().unloaded;
}

device::Stream& Context::stream(cudaStream_t handle) const {
  const int current = device::current_device().ordinal;
  if (current != device_->ordinal) {
    checks::report_misuse(
        Cause::kLibraryHandleOfOtherDevice,
        fmt::format("is given a handle that was made on device {}, while the current device is {}",
                    device_->ordinal, current));
  }
  device::Stream& stream = device::stream_named(handle);
  device::require(stream.device().ordinal == current, cudaErrorInvalidResourceHandle);
  return stream;
}

}  // namespace heddle::sim::libraries
