#include "sim/cli/build/cmake_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <regex>

#include "sim/base/input_error.hpp"
#include "sim/cli/files.hpp"
#include "sim/cli/installation.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// False for the modes of `cmake` that configure no project.
bool configures(const Words& words) {
  constexpr std::array kOtherModes = {
      "--build", "--install", "--open", "--workflow",     "-E",
      "-P",      "-h",        "--help", "--list-presets", "--version"};
  return std::ranges::none_of(words, [&](const std::string& word) {
    return word.starts_with("--help-") || std::ranges::count(kOtherModes, word) > 0;
  });
}

// "-B build" becomes "-Bbuild", and "--toolchain file" becomes "--toolchain=file".
Words with_values_joined(const Words& given) {
  static const std::regex takes_value("-[BCDGSTAU]|--toolchain|--preset|--install-prefix");
  Words words;
  for (size_t index = 0; index < given.size(); ++index) {
    std::string& word = words.emplace_back(given[index]);
    if (index + 1 == given.size() || !std::regex_match(word, takes_value)) continue;
    word += (word.size() > 2 ? "=" : "") + given[++index];
  }
  return words;
}

fs::path cache_file_of(const Words& words) {
  fs::path cache = "CMakeCache.txt";
  for (const std::string& word : words) {
    if (word.starts_with("-B")) return word.substr(2) / cache.filename();
    std::error_code error;
    if (fs::exists(word / cache.filename(), error)) cache = word / cache.filename();
  }
  return cache;
}

// In a folder that was configured without Heddle, CMake would ignore our toolchain file, and build
// the project without probes.
void require_no_other_configuration(const Words& words) {
  const fs::path cache = cache_file_of(words);
  std::error_code error;
  if (std::ranges::count(words, "--fresh") > 0 || !fs::exists(cache, error)) return;
  if (read_text_file(cache).find("\nHEDDLE_REAL_CXX") != std::string::npos) return;
  throw InputError(fmt::format(
      "{} was configured without Heddle, and CMake keeps its compilers. Name a new folder with -B",
      fs::absolute(cache).parent_path().string()));
}

// The project's own toolchain file is loaded by ours.
void add_toolchain(Words& words, const std::string& ours) {
  static const std::regex names_one("(?:--toolchain|-DCMAKE_TOOLCHAIN_FILE(?::[A-Z]+)?)=(.*)");
  std::string theirs = environment_variable("CMAKE_TOOLCHAIN_FILE");
  std::erase_if(words, [&](const std::string& word) {
    std::smatch match;
    if (std::regex_match(word, match, names_one)) theirs = match[1];
    return !match.empty();
  });
  std::error_code error;
  if (!theirs.empty() && !fs::equivalent(theirs, ours, error)) {
    if (fs::exists(theirs, error)) theirs = fs::absolute(theirs);
    words.push_back("-DHEDDLE_CHAINED_TOOLCHAIN=" + theirs);
  }
  words.push_back("-DCMAKE_TOOLCHAIN_FILE:FILEPATH=" + ours);
}

// A preset or the project itself may name a toolchain file that we cannot see. CMake 3.24 and later
// read CMAKE_PROJECT_TOP_LEVEL_INCLUDES just after that file, so ours is named there too.
void add_first_include(Words& words, const std::string& ours) {
  const std::string option = "-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES";
  const auto theirs = std::ranges::find_if(
      words, [&](const std::string& word) { return word.starts_with(option); });
  if (theirs == words.end()) {
    words.push_back(option + "=" + ours);
  } else {
    *theirs += ";" + ours;
  }
}

}  // namespace

void run_cmake(const Words& arguments) {
  if (arguments.empty()) {
    throw InputError("give CMake's own arguments, as in: heddle cmake -S . -B build-checked");
  }
  Words words = arguments;
  if (configures(words)) {
    words = with_values_joined(words);
    const std::string toolchain = library_folder() / "toolchain.cmake";
    const auto is_preset = [](const std::string& word) { return word.starts_with("--preset"); };
    if (std::ranges::none_of(words, is_preset)) {
      require_no_other_configuration(words);
      add_toolchain(words, toolchain);
    }
    add_first_include(words, toolchain);
  }
  words.insert(words.begin(), "cmake");
  execute(words);
}

}  // namespace heddle::sim
