// `heddle cmake`: CMake, with the toolchain file that puts the wrappers in front of its compilers.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

[[noreturn]] void run_cmake(const std::vector<std::string>& arguments);

}  // namespace heddle::sim
