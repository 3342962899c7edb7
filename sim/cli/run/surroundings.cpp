#include "sim/cli/run/surroundings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>

#include "sim/cli/elf_file.hpp"
#include "sim/cli/run/seeds.hpp"
#include "sim/report/escape.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

// Replay files are attached to bug reports, and kept by CI systems.
bool may_be_secret(const std::string& name) {
  constexpr std::array kWords = {"TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "AUTH", "COOKIE"};
  return std::ranges::any_of(kWords,
                             [&](const char* word) { return boost::icontains(name, word); });
}

// The recording machine's values would be wrong on another, and some are Heddle's own to set.
bool describes_machine(const std::string& name) {
  constexpr std::array kNames = {"PATH", "HOME", "PWD", "SHELL", "TMPDIR", "GCONV_PATH"};
  constexpr std::array kStarts = {"LD_", "XDG_", "HEDDLE_", "NVTX_"};
  return std::ranges::count(kNames, name) != 0 ||
         std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

std::optional<std::string> value_of(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace

std::string build_of(const fs::path& executable) {
  std::error_code error;
  return fmt::format("{}-{:016x}", fs::file_size(executable, error),
                     hash_of_text(read_section(executable, ".note.gnu.build-id")));
}

Surroundings present_surroundings(const std::string& name, const fs::path& executable) {
  std::error_code error;
  return {name, fs::current_path(error), fs::canonical(executable, error), build_of(executable)};
}

std::vector<Surroundings::Variable> variables_to_record(const std::vector<std::string>& names) {
  std::vector<Surroundings::Variable> variables;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (may_be_secret(name) || describes_machine(name)) continue;
    variables.push_back({name, value_of(name)});
  }
  return variables;
}

void restore_environment(const Surroundings& recorded) {
  std::string changed;
  for (const auto& [name, value] : recorded.environment) {
    if (describes_machine(name) || value_of(name) == value) continue;
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    changed += (changed.empty() ? "" : ", ") + printable_line(name);
  }
  if (!changed.empty()) fmt::print(stderr, "heddle: giving the program {} as recorded.\n", changed);
}

std::vector<MovedPath> paths_moved_since(const Surroundings& recorded, const fs::path& executable) {
  const Surroundings present = present_surroundings("", executable);
  std::vector<MovedPath> moves = {
      {recorded.directory, present.directory},
      {fs::path(recorded.executable).parent_path(), fs::path(present.executable).parent_path()},
      {recorded.executable, present.executable}};
  // A file of release 0.1 names only the directory.
  std::erase_if(moves, [](const MovedPath& move) { return !move.recorded.starts_with('/'); });
  const auto has_stayed = [](const MovedPath& move) { return move.recorded == move.present; };
  if (std::ranges::all_of(moves, has_stayed)) moves.clear();
  return moves;
}

}  // namespace heddle::sim
