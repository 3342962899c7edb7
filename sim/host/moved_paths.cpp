#include "sim/host/moved_paths.hpp"

#include <fcntl.h>

#include <array>
#include <climits>
#include <filesystem>

#include "sim/base/system_call.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::host {
namespace {

namespace fs = std::filesystem;

struct MovedPaths {
  std::vector<MovedPath> moves;
};

bool lies_in(std::string_view path, const std::string& folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// How many of the path's last parts the real file system lacks.
size_t missing_parts(fs::path path) {
  size_t count = 0;
  for (; path.has_relative_path() && system_call(SYS_faccessat, AT_FDCWD, path.c_str(), F_OK) != 0;
       path = path.parent_path()) {
    ++count;
  }
  return count;
}

std::string recorded_working_directory() {
  std::array<char, PATH_MAX> directory{};
  system_call(SYS_getcwd, directory.data(), directory.size());
  return recorded_path(directory.data());
}

}  // namespace

void set_moved_paths(std::vector<MovedPath> moves) {
  state<MovedPaths>().moves = std::move(moves);
}

bool has_moved_paths() {
  return !state<MovedPaths>().moves.empty();
}

std::string recorded_path(std::string_view present) {
  const MovedPath* closest = nullptr;
  for (const MovedPath& move : state<MovedPaths>().moves) {
    const bool is_closer = closest == nullptr || move.present.size() > closest->present.size();
    if (is_closer && lies_in(present, move.present)) closest = &move;
  }
  if (closest == nullptr) return std::string(present);
  return closest->recorded + std::string(present.substr(closest->present.size()));
}

// A program and its data may have gone separate ways, or only the program may have been copied. So
// of the places that a path may mean, the one is taken of which the most exists.
std::string present_path(const std::string& recorded) {
  if (!has_moved_paths() || recorded.empty()) return recorded;
  const bool is_absolute = recorded[0] == '/';
  const std::string whole =
      fs::path(is_absolute ? recorded : recorded_working_directory() + "/" + recorded)
          .lexically_normal();
  std::string best = recorded;
  // A relative path is preferred as it is, since it follows the working directory by itself.
  size_t least_missing = missing_parts(recorded) + (is_absolute ? 1 : 0);
  for (const MovedPath& move : state<MovedPaths>().moves) {
    if (!lies_in(whole, move.recorded)) continue;
    std::string candidate = move.present + whole.substr(move.recorded.size());
    if (const size_t missing = missing_parts(candidate); missing < least_missing) {
      least_missing = missing;
      best = std::move(candidate);
    }
  }
  return best;
}

}  // namespace heddle::sim::host
