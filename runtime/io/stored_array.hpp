// An array that was read from a file, and is on no device yet.
//
// Files hold more types than the runtime does. 32-bit and 64-bit integers are kept, and all others
// become float32, as MXNet's own arrays do.
#pragma once

#include <memory>

#include "runtime/array/array.hpp"
#include "runtime/io/file.hpp"

namespace heddle::runtime {

// In the order of MXNet's numbers for them.
enum class StoredType : uint8_t {
  kFloat32,
  kFloat64,
  kFloat16,
  kUint8,
  kInt32,
  kInt8,
  kInt64,
  kBool
};

struct StoredArray {
  Type type;
  std::shared_ptr<const void> data;  // Row-major, and perhaps not aligned.

  Array to_device(Runtime& runtime, Device device = Device::gpu()) const {
    return Array::from_bytes(runtime, data, type.bytes(), type, device);
  }
};

struct StoredLayout {
  StoredType type = StoredType::kFloat32;
  Extents extents;
  bool big_endian = false;
  bool column_major = false;
};

// Takes its elements from `reader`, which must be reading `file`.
StoredArray read_elements(const FileContents& file, ByteReader& reader, const StoredLayout& layout);

}  // namespace heddle::runtime
