// What the handle of any library holds: a device, and a stream to work on.
#pragma once

#include <driver_types.h>

#include "sim/device/stream.hpp"

namespace heddle::sim::libraries {

class Context {
 public:
  // Belongs to the current device. The real libraries allocate here, so --fail-allocations can make
  // it fail. It takes no bytes, and a handle that is kept until exit is no leak.
  Context();
  // For a library that allocates nothing for a handle, and so can make one during a capture.
  explicit Context(device::Device& device) : device_(&device) {}

  // Waits for the device, as destroying a handle does, even if the device has failed or the runtime
  // has unloaded. Returns whether the device has failed.
  bool close() const;

  // The stream for the present call's work. Reports a handle of another device than the current.
  device::Stream& stream() const { return stream(stream_handle); }
  // For a call that is given its stream.
  device::Stream& stream(cudaStream_t handle) const;

  cudaStream_t stream_handle = nullptr;

 private:
  device::Device* device_;
};

}  // namespace heddle::sim::libraries
