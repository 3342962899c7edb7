#include "sim/cli/build/compiler_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <optional>
#include <regex>
#include <set>
#include <sstream>
#include <utility>

#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const StandIn& kRuntime = stand_in_named("CUDA runtime");
constexpr const char* kNativeArchitecture = "sm_90";  // The virtual device's.

// Reads a response file as gcc does: white space separates words, unless it is quoted or escaped.
Words words_in(std::istream& text) {
  Words words;
  std::optional<std::string> word;
  char quote = 0;
  for (char letter = 0; text.get(letter);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word) word.emplace();
    if (letter == '\\') {
      if (text.get(letter)) *word += letter;
    } else if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else {
      *word += letter;
    }
  }
  if (word) words.push_back(*word);
  return words;
}

// A response file may exist because its words are too many for a command line, so it is expanded
// only if one of them must change.
std::optional<Words> words_to_change_in(const std::string& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  std::ifstream file(path);
  Words words = words_in(file);
  static const std::regex changed(
      "cudart_static|^-fsanitize=|^-flto|^-g[01]$|^-gline-tables-only$|^--?(cudart|ccbin|compiler-"
      "bindir|arch|code|gencode|"
      "gpu-architecture|gpu-code|generate-code|G|device-debug)(=|$)");
  const auto changes = [](const std::string& word) { return std::regex_search(word, changed); };
  return std::ranges::any_of(words, changes) ? std::optional(std::move(words)) : std::nullopt;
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

Words with_response_files(const Words& given) {
  Words words;
  for (size_t index = 0; index < given.size(); ++index) {
    size_t last = index;
    const std::optional<std::string> path =
        given[index].starts_with('@') ? given[index].substr(1)
                                      : take_option(given, last, "-optf", "--options-file");
    if (const auto inside = path ? words_to_change_in(*path) : std::nullopt) {
      words.insert(words.end(), inside->begin(), inside->end());
      index = last;
    } else {
      words.push_back(given[index]);
    }
  }
  return words;
}

// Another sanitizer's runtime would fight the simulator for malloc and threads.
std::string without_conflicting_sanitizers(const std::string& word) {
  constexpr std::string_view kOption = "-fsanitize=";
  if (!word.starts_with(kOption)) return word;
  std::string kept;
  std::istringstream names(word.substr(kOption.size()));
  for (std::string name; std::getline(names, name, ',');) {
    if (name != "thread" && name != "address" && name != "leak" && name != "memory") {
      kept += (kept.empty() ? std::string(kOption) : ",") + name;
    }
  }
  return kept;
}

// The static CUDA runtime, by name or by path, becomes the shared one beside it.
std::string with_shared_runtime(const std::string& word) {
  if (word == "-lcudart_static" || word == "-l:libcudart_static.a") return "-lcudart";
  if (word == "cudart_static") return "cudart";  // After -l.
  if (fs::path(word).filename() != "libcudart_static.a") return word;
  // NVIDIA's wheels have only the versioned name.
  fs::path shared = fs::path(word).replace_filename("libcudart.so");
  std::error_code error;
  for (const char* soname : kRuntime.versions) {
    if (fs::exists(fs::path(word).replace_filename(soname), error)) shared.replace_filename(soname);
  }
  return shared;
}

// The folder to add to the run path. A build that expected a static runtime sets none, and may well
// run the programs that it links.
std::optional<fs::path> folder_of_shared_runtime(const Words& words) {
  const bool by_name = std::ranges::count(words, "-lcudart") + std::ranges::count(words, "cudart");
  std::error_code error;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (!word.starts_with('-') && fs::path(word).filename().string().starts_with("libcudart.so")) {
      return fs::absolute(word, error).parent_path();
    }
    if (!by_name || !word.starts_with("-L")) continue;
    const fs::path folder = word == "-L" && index + 1 < words.size() ? words[index + 1] : &word[2];
    if (fs::exists(folder / "libcudart.so", error)) return fs::absolute(folder, error);
  }
  return std::nullopt;
}

bool has_input(const Words& words) {
  return std::ranges::any_of(words, [](const std::string& word) { return !word.starts_with('-'); });
}

// Those of the form compute_90a.
Words virtual_architectures_in(const std::string& text) {
  static const std::regex name("compute_[0-9]+[a-z]?");
  return {std::sregex_token_iterator(text.begin(), text.end(), name), {}};
}

}  // namespace

Words host_arguments(const Words& given, HostCompiler compiler) {
  // Debugging information gives the sizes of local variables, which therefore may not share their
  // places in a frame. gcc's specs give the sanitizers to the compiler proper and not to the
  // linker.
  Words words = {"-g", "-specs=probes.specs"};
  if (compiler == HostCompiler::kClang) {
    words = {"-g",
             "-grecord-command-line",
             "-Qunused-arguments",
             "-fsanitize=thread,array-bounds",
             "-fno-sanitize-link-runtime",
             "-fno-omit-frame-pointer",
             "-fstack-protector-strong",
             "-mllvm",
             "-tsan-distinguish-volatile",
             "-mllvm",
             "-no-stack-coloring"};
  }
  for (const std::string& word : with_response_files(given)) {
    if (word == "-g0" || word == "-g1" || word == "-gline-tables-only") continue;
    // Link-time optimisation generates code in the linker, where the specs add no probes.
    if (word == "-flto" || word.starts_with("-flto=")) continue;
    const std::string kept = with_shared_runtime(without_conflicting_sanitizers(word));
    if (!kept.empty() || word.empty()) words.push_back(kept);
  }
  if (const auto folder = folder_of_shared_runtime(words)) {
    words.insert(words.end(), {"-Xlinker", "-rpath", "-Xlinker", folder->lexically_normal()});
  }
  if (compiler == HostCompiler::kClang && has_input(given)) {
    words.insert(words.end(), {"-fsanitize-recover=array-bounds", "-lheddle-probes"});
  }
  return words;
}

NvccArguments nvcc_arguments(const Words& arguments,
                             const std::function<std::string()>& list_architectures) {
  const Words given = with_response_files(arguments);
  NvccArguments result;
  Words& words = result.words;
  std::string runtime = "shared";
  std::string architecture;
  std::set<std::string> compiled;  // The virtual architectures that the source is compiled for,
  std::set<std::string> kept;      // and those whose PTX the arguments keep.
  const auto add = [](std::set<std::string>& names, const std::string& text) {
    for (const std::string& name : virtual_architectures_in(text)) names.insert(name);
  };
  bool has_code = false;
  bool has_lines = false;
  for (size_t index = 0; index < given.size(); ++index) {
    if (const auto kind = take_option(given, index, "-cudart", "--cudart")) {
      runtime = *kind == "none" ? "none" : "shared";
    } else if (const auto host = take_option(given, index, "-ccbin", "--compiler-bindir")) {
      result.host_compiler = *host;
    } else if (const auto name = take_option(given, index, "-arch", "--gpu-architecture")) {
      architecture = *name == "native" ? kNativeArchitecture : *name;
      words.push_back("-arch=" + architecture);
    } else if (const auto code = take_option(given, index, "-code", "--gpu-code")) {
      words.push_back("-code=" + *code);
      add(kept, *code);
      has_code = true;
    } else if (const auto target = take_option(given, index, "-gencode", "--generate-code")) {
      words.push_back("-gencode=" + *target);
      const size_t code_at = std::min(target->find("code="), target->size());
      add(compiled, target->substr(0, code_at));
      add(kept, target->substr(code_at));
    } else {
      const std::string& word = given[index];
      has_lines = has_lines || word == "-G" || word == "--device-debug" || word == "-lineinfo" ||
                  word == "--generate-line-info";
      // nvcc takes no versioned library as an input file.
      const fs::path path = word;
      if (path.filename() == "libcudart_static.a" && !word.starts_with('-')) {
        words.insert(words.end(), {"-L" + fs::absolute(path).parent_path().string(), "-lcudart"});
      } else {
        words.push_back(with_shared_runtime(word));
      }
    }
  }
  if (has_code) add(compiled, architecture);
  // Of all that these two build, nvcc keeps the PTX of only the newest.
  if (architecture == "all" || architecture == "all-major") {
    const Words all = virtual_architectures_in(list_architectures());
    for (const std::string& name : all) {
      if (architecture == "all" || name == all.front() || name.ends_with('0'))
        compiled.insert(name);
    }
  }
  for (const std::string& name : compiled) {
    if (!kept.contains(name)) words.push_back(fmt::format("-gencode=arch={0},code={0}", name));
  }
  if (!has_lines) words.emplace_back("-lineinfo");
  words.push_back("-cudart=" + runtime);
  return result;
}

}  // namespace heddle::sim
