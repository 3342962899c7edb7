// Turns an array's elements, as a file lays them out, into a StoredArray. Internal.
#pragma once

#include "runtime/io/file.hpp"
#include "runtime/io/stored_array.hpp"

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

struct StoredLayout {
  StoredType type = StoredType::kFloat32;
  Extents extents;
  bool big_endian = false;
  bool column_major = false;
};

// Takes its elements from `reader`, which must be reading `file`.
StoredArray read_elements(const FileContents& file, ByteReader& reader, const StoredLayout& layout);

}  // namespace heddle::runtime
