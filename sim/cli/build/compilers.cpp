#include "sim/cli/build/compilers.hpp"

#include <fmt/core.h>

#include "sim/base/input_error.hpp"
#include "sim/cli/build/compiler_arguments.hpp"
#include "sim/cli/installation.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

fs::path real_file_of(const std::string& command) {
  std::error_code error;
  const bool is_path = command.find('/') != std::string::npos;
  return fs::canonical(is_path ? fs::path(command) : find_on_path(command).value_or(""), error);
}

// The compiler that an environment variable names. Empty if it names none, or this very program.
std::string compiler_in(const char* variable) {
  const std::string chosen = environment_variable(variable);
  return chosen.empty() || real_file_of(chosen) == own_executable() ? "" : chosen;
}

// Whether it is a link such as heddle-c++, or a script that toolchain.cmake wrote. Neither must be
// wrapped again.
bool is_wrapper(const fs::path& command) {
  return command.filename().string().starts_with("heddle-");
}

bool is_clang(const fs::path& command) {
  return (command.filename() / real_file_of(command).filename()).string().find("clang") !=
         std::string::npos;
}

fs::path find_nvcc() {
  if (const std::string chosen = compiler_in("HEDDLE_NVCC"); !chosen.empty()) return chosen;
  const auto on_path = find_on_path("nvcc");
  if (on_path && real_file_of(*on_path) != own_executable()) return *on_path;
  for (const fs::path& known :
       {fs::path("/usr/local/cuda/bin/nvcc"), fs::path(HEDDLE_BUILD_NVCC)}) {
    if (fs::exists(known)) return known;
  }
  throw InputError(
      "nvcc was not found. Put that of CUDA 12 or 13 on PATH, or name it in HEDDLE_NVCC");
}

std::string list_architectures() {
  setenv("HEDDLE_PROGRAM", find_nvcc().c_str(), 1);
  return output_of_shell("\"$HEDDLE_PROGRAM\" --list-gpu-arch").value_or("");
}

// nvcc leaves all host code, and linking, to our wrapper of the host compiler.
Words nvcc_command(const Words& arguments) {
  auto [words, host] = nvcc_arguments(arguments, list_architectures);
  if (host.empty()) host = environment_variable("NVCC_CCBIN");
  if (!is_wrapper(host)) {
    std::error_code error;
    if (fs::is_directory(host, error)) host += "/g++";
    if (!host.empty()) setenv("HEDDLE_CXX", host.c_str(), 1);
    // By name, so that no path with a space has to survive nvcc's quoting.
    prepend_to_variable("PATH", own_executable().parent_path());
    host = "heddle-c++";
  }
  words.insert(words.begin(), {find_nvcc(), "-ccbin", host});
  return words;
}

Words host_command(const char* variable, const char* usual, const Words& arguments) {
  std::string compiler = compiler_in(variable);
  if (compiler.empty()) compiler = usual;
  Words words = arguments;
  if (!is_wrapper(compiler)) {
    prepend_to_variable("LIBRARY_PATH", library_folder() / "probes");
    for (const char* path : {"CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
      prepend_to_variable(path, library_folder() / "probes" / "include");
    }
    words = host_arguments(words, is_clang(compiler) ? HostCompiler::kClang : HostCompiler::kGcc);
  }
  words.insert(words.begin(), compiler);
  return words;
}

}  // namespace

bool is_compiler(const std::string& name) {
  return name == "nvcc" || name == "c++" || name == "cc";
}

std::string compiler_help(const std::string& name) {
  const char* extension = name == "nvcc" ? "cu" : name == "cc" ? "c" : "cpp";
  const char* variable = name == "nvcc" ? "NVCC" : name == "cc" ? "CC" : "CXX";
  return fmt::format(R"(Compile or link as the compiler would, with Heddle's probes
Usage: heddle {0} ARGS...

The arguments are the compiler's own, which `heddle-{0} --help` lists. HEDDLE_{2} names another
compiler. The result keeps its PTX and line tables, and still runs on a GPU.

Examples:
  heddle {0} -O2 app.{1} -o app
  make {2}=heddle-{0}
)",
                     name, extension, variable);
}

void run_compiler(const std::string& name, const Words& arguments) {
  for (const char* variable : {"CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    // Ahead of the C++ library's headers, /usr/include would be out of reach of their
    // #include_next.
    if (include_folder() == "/usr/include") break;
    prepend_to_variable(variable, include_folder());
  }
  execute(name == "nvcc" ? nvcc_command(arguments)
          : name == "cc" ? host_command("HEDDLE_CC", "gcc", arguments)
                         : host_command("HEDDLE_CXX", "g++", arguments));
}

}  // namespace heddle::sim
