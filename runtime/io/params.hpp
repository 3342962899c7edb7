// MXNet's .params files, in all four layouts. docs/models.md says what is refused.
#pragma once

#include <string>
#include <vector>

#include "runtime/graph/block.hpp"
#include "runtime/io/stored_array.hpp"

namespace heddle::runtime {

struct NamedArray {
  std::string name;  // Without "arg:" or "aux:". Empty if the file has no names.
  StoredArray array;
};

// These throw InvalidArgument, naming the offset.
std::vector<NamedArray> parse_params(std::string bytes);
std::vector<NamedArray> load_params(const std::string& path);

// Gives every parameter of the block the array of its name; other arrays are left over. Throws
// InvalidArgument, having changed nothing, if a parameter has no array, declares another shape, or
// shares its name with another.
void set_parameters(Block& block, const std::vector<NamedArray>& arrays, Runtime& runtime,
                    Device device = Device::gpu());

}  // namespace heddle::runtime
