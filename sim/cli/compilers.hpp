// `heddle nvcc`, `heddle c++` and `heddle cc`: the compiler, with probes, the shared CUDA runtime,
// PTX and line tables.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

bool is_compiler(const std::string& name);
[[noreturn]] void run_compiler(const std::string& name, const std::vector<std::string>& arguments);

// The arguments that the real compilers get, apart from those that find Heddle's own files.
std::vector<std::string> host_arguments(const std::vector<std::string>& given);
std::vector<std::string> nvcc_arguments(const std::vector<std::string>& given);

}  // namespace heddle::sim
