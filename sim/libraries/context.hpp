// What a cuDNN handle and a cuBLAS handle have in common: a device, and a stream to work on.
#pragma once

#include <driver_types.h>

#include "sim/device/stream.hpp"

namespace heddle::sim::libraries {

enum class LibraryHandle : uint8_t { kCublas, kCudnn, kTensor, kFilter, kConvolution, kActivation };

constexpr device::HandleKind kind_of(LibraryHandle handle) {
  return static_cast<device::HandleKind>(static_cast<int>(device::HandleKind::kFirstFree) +
                                         static_cast<int>(handle));
}

class Context : public device::Handled {
 public:
  // On the current device. The real libraries allocate here, so this is an allocation that can be
  // made to fail; but it takes no bytes, and a handle that is kept until exit is no leak.
  Context();
  // Waits for the device, as both libraries promise, even one that has failed or gone. Returns
  // whether it has failed.
  bool close();

  // Where the present call's work goes.
  device::Stream& stream() const;

  cudaStream_t stream_handle = nullptr;

 private:
  int device_;
};

}  // namespace heddle::sim::libraries
