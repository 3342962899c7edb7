// `heddle nvcc`, `heddle c++` and `heddle cc`: the compiler, with probes, the shared CUDA runtime,
// PTX and line tables. The links heddle-nvcc, heddle-c++ and heddle-cc do the same, for build
// systems that want a compiler to be one word.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

bool is_compiler(const std::string& name);
std::string compiler_help(const std::string& name);
[[noreturn]] void run_compiler(const std::string& name, const std::vector<std::string>& arguments);

}  // namespace heddle::sim
