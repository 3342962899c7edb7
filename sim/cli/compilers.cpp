#include "sim/cli/compilers.hpp"

#include <algorithm>
#include <optional>
#include <regex>

#include "sim/base/units.hpp"
#include "sim/cli/installation.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// gcc finds this through LIBRARY_PATH, so no path with a space has to survive nvcc's quoting.
constexpr const char* kSpecs = "-specs=probes.specs";
constexpr const char* kVirtualArchitecture = "sm_90";

// Another sanitizer's runtime would fight the simulator for malloc and threads.
bool is_rival_sanitizer(const std::string& word) {
  return word == "-fsanitize=thread" || word == "-fsanitize=address" || word == "-fsanitize=leak";
}

// The static CUDA runtime, by name or by path, becomes the shared one beside it.
std::string with_shared_runtime(const std::string& word) {
  if (word == "-lcudart_static") return "-lcudart";
  if (word.ends_with("/libcudart_static.a")) return fs::path(word).replace_filename("libcudart.so");
  return word;
}

// If words[index] is one of nvcc's two spellings of an option, gives its value and moves past it.
std::optional<std::string> take_option(const Words& words, size_t& index, const std::string& brief,
                                       const std::string& full) {
  for (const std::string& name : {brief, full}) {
    if (words[index] == name && index + 1 < words.size()) return words[++index];
    if (words[index].starts_with(name + "=")) return words[index].substr(name.size() + 1);
  }
  return std::nullopt;
}

std::string virtual_architecture_in(const std::string& text) {
  std::smatch match;
  return std::regex_search(text, match, std::regex("compute_[0-9]+[a-z]?")) ? match.str() : "";
}

fs::path find_nvcc() {
  if (const char* chosen = std::getenv("HEDDLE_NVCC")) return chosen;
  if (const auto on_path = find_on_path("nvcc")) return *on_path;
  for (const fs::path& known :
       {fs::path("/usr/local/cuda/bin/nvcc"), fs::path(HEDDLE_BUILD_NVCC)}) {
    if (fs::exists(known)) return known;
  }
  throw InputError("nvcc was not found. Put CUDA 13's on PATH, or name it in HEDDLE_NVCC");
}

}  // namespace

bool is_compiler(const std::string& name) {
  return name == "nvcc" || name == "c++" || name == "cc";
}

Words host_arguments(const Words& given) {
  Words words = {kSpecs, "-g1"};  // A later -g wins.
  for (const std::string& word : given) {
    if (!is_rival_sanitizer(word) && word != "-g0") words.push_back(with_shared_runtime(word));
  }
  return words;
}

Words nvcc_arguments(const Words& given) {
  Words words = {"-Xcompiler", std::string(kSpecs) + ",-g1"};
  std::string runtime = "shared";
  std::string architecture;
  std::string needs_ptx;  // The virtual architecture of the last target without any.
  bool has_ptx = false;
  bool has_lines = false;
  for (size_t index = 0; index < given.size(); ++index) {
    if (const auto kind = take_option(given, index, "-cudart", "--cudart")) {
      runtime = *kind == "none" ? "none" : "shared";
    } else if (const auto name = take_option(given, index, "-arch", "--gpu-architecture")) {
      architecture = *name == "native" ? kVirtualArchitecture : *name;
      words.push_back("-arch=" + architecture);
    } else if (const auto code = take_option(given, index, "-code", "--gpu-code")) {
      words.push_back("-code=" + *code);
      has_ptx = has_ptx || !virtual_architecture_in(*code).empty();
      needs_ptx = "-code";
    } else if (const auto target = take_option(given, index, "-gencode", "--generate-code")) {
      words.push_back("-gencode=" + *target);
      const size_t code_at = std::min(target->find("code="), target->size());
      has_ptx = has_ptx || !virtual_architecture_in(target->substr(code_at)).empty();
      needs_ptx = virtual_architecture_in(*target);
    } else {
      const std::string& word = given[index];
      has_lines = has_lines || word == "-G" || word == "--device-debug" || word == "-lineinfo" ||
                  word == "--generate-line-info";
      words.push_back(with_shared_runtime(word));
    }
  }
  if (needs_ptx == "-code") needs_ptx = virtual_architecture_in(architecture);
  if (!has_ptx && !needs_ptx.empty()) {
    words.push_back("-gencode=arch=" + needs_ptx + ",code=" + needs_ptx);
  }
  if (!has_lines) words.emplace_back("-lineinfo");
  words.push_back("-cudart=" + runtime);
  return words;
}

void run_compiler(const std::string& name, const Words& arguments) {
  prepend_to_variable("LIBRARY_PATH", library_folder() / "probes");
  prepend_to_variable("CPLUS_INCLUDE_PATH", library_folder() / "probes" / "include");
  for (const char* variable : {"CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    prepend_to_variable(variable, include_folder());
  }
  Words command;
  if (name == "nvcc") {
    const fs::path nvcc = find_nvcc();
    // So that the program also starts without Heddle.
    std::error_code error;
    prepend_to_variable("LD_RUN_PATH",
                        fs::canonical(nvcc, error).parent_path().parent_path() / "lib64");
    command = nvcc_arguments(arguments);
    command.insert(command.begin(), nvcc);
  } else {
    const char* chosen = std::getenv(name == "cc" ? "HEDDLE_CC" : "HEDDLE_CXX");
    command = host_arguments(arguments);
    command.insert(command.begin(), chosen != nullptr ? chosen : name == "cc" ? "gcc" : "g++");
  }
  execute(command);
}

}  // namespace heddle::sim
