// `heddle cmake`: CMake, with the toolchain file that puts the wrappers in front of its compilers.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

inline constexpr const char* kCmakeHelp = R"(Configure a CMake project to build with Heddle's probes
Usage: heddle cmake ARGS...

The arguments are CMake's own, which `cmake --help` lists. The project needs no edit. Use a new
build folder.

Examples:
  heddle cmake -S . -B build-checked && cmake --build build-checked
  heddle cmake --preset debug
)";

[[noreturn]] void run_cmake(const std::vector<std::string>& arguments);

}  // namespace heddle::sim
