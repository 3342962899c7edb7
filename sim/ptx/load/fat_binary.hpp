// Finds the PTX in what nvcc embeds in a program.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim::ptx {

// One text for each object file behind `wrapper`, the argument of __cudaRegisterFatBinary. Throws
// LoadError if there is none.
std::vector<std::string> extract_ptx(const void* wrapper);

}  // namespace heddle::sim::ptx
