// An array that was read from a file, and is on no device yet.
//
// Files hold more types than the runtime does. 32-bit and 64-bit integers are kept, and all others
// become float32, as MXNet's own arrays do.
#pragma once

#include <memory>

#include "runtime/array/array.hpp"

namespace heddle::runtime {

struct StoredArray {
  Type type;
  std::shared_ptr<const void> data;  // Row-major, and perhaps not aligned.

  Array to_device(Runtime& runtime, Device device = Device::gpu()) const {
    return Array::from_bytes(runtime, data, type.bytes(), type, device);
  }
};

}  // namespace heddle::runtime
