// How the compiler wrappers change a command line: they add probes, debugging information and PTX,
// and replace the static CUDA runtime with the shared one. What the code computes must stay the
// same.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heddle::sim {

enum class HostCompiler { kGcc, kClang };

// The probes and their specs are left for the compiler to find through LIBRARY_PATH.
std::vector<std::string> host_arguments(const std::vector<std::string>& given,
                                        HostCompiler compiler);

struct NvccArguments {
  std::vector<std::string> words;
  std::string host_compiler;  // What -ccbin named. It is not among the words.
};

// `list_architectures` gives what `nvcc --list-gpu-arch` prints. Only -arch=all and all-major need
// it.
NvccArguments nvcc_arguments(const std::vector<std::string>& arguments,
                             const std::function<std::string()>& list_architectures);

}  // namespace heddle::sim
