// NumPy's .npy files: versions 1 to 3, in either byte order and either memory order.
#pragma once

#include <string>

#include "runtime/io/stored_array.hpp"

namespace heddle::runtime {

// These throw InvalidArgument, naming the offset.
StoredArray parse_npy(std::string bytes);
StoredArray load_npy(const std::string& path);

// All of a file up to its elements.
std::string npy_header(const Type& type);
// Waits for the array.
void save_npy(const std::string& path, const Array& array);

}  // namespace heddle::runtime
