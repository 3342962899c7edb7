#include "sim/cli/installation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "sim/base/input_error.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim {

namespace fs = std::filesystem;

fs::path own_executable() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path library_folder() {
  fs::path folder = own_executable().parent_path().parent_path() / "lib" / "heddle";
  if (!fs::is_directory(folder)) {
    throw InputError(
        fmt::format("{} is missing. Copy or link the whole installation, not only "
                    "the heddle command",
                    folder.string()));
  }
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw InputError(
        fmt::format("the loader cannot search {}. Move Heddle to a path with no colon "
                    "or semicolon",
                    folder.string()));
  }
  return folder;
}

fs::path include_folder() {
  return own_executable().parent_path().parent_path() / "include";
}

std::string preloaded_libraries(const std::vector<std::string>& needed) {
  std::string names = kSimulatorLibrary;
  for (const StandIn& library : kStandIns) {
    std::vector<std::string> versions(library.versions.begin(), library.versions.end());
    std::stable_partition(versions.begin(), versions.end(), [&](const std::string& soname) {
      return std::ranges::count(needed, soname) == 0;
    });
    for (const std::string& soname : versions) names.insert(0, soname + " ");
  }
  return names;
}

std::optional<fs::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  std::error_code error;
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (fs::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string with_folder_first(const char* name, const std::string& folder) {
  const std::string old = environment_variable(name);
  return old.empty() ? folder : folder + ":" + old;
}

void prepend_to_variable(const char* name, const std::string& folder) {
  setenv(name, with_folder_first(name, folder).c_str(), 1);
}

std::optional<std::string> output_of_shell(const std::string& command) {
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  for (int letter = 0; (letter = fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  return pclose(pipe) == 0 ? std::optional(output) : std::nullopt;
}

void execute(const std::vector<std::string>& command, const char* file) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(file != nullptr ? file : words[0], words.data());
  throw InputError(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
}

}  // namespace heddle::sim
