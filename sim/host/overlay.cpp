#include "sim/host/overlay.hpp"
#include "sim/base/assert.hpp"
#include "sim/host/descriptors.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "sim/core/findings.hpp"

namespace heddle::sim::host {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // As in Linux.
constexpr uint64_t kMostCopiedEntries = 10'000;

bool is_under(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

fs::file_type type_of(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type();
}

// Links in /proc, such as /proc/self/cwd, lead to real files and must be followed like any other.
// But only the system can follow one to a pipe, a socket or a deleted file.
bool leads_to_no_path(const fs::path& link) {
  if (!is_under(link.native(), "/proc")) return false;
  std::error_code error;
  return !fs::exists(link.parent_path() / fs::read_symlink(link, error), error);
}

// Other errors are for the program's own call to meet.
void require_room_for_copy(const std::error_code& error) {
  for (const int lack : {ENOSPC, EDQUOT, EFBIG, EMFILE, ENFILE}) {
    if (error.value() == lack) report_no_room(lack);
  }
}

// Gives `copy` the type that `real` has, and no contents.
void make_empty_like(const fs::path& real, const fs::path& copy) {
  std::error_code error;
  const fs::file_type type = type_of(real);
  if (type == fs::file_type::not_found || type_of(copy) != fs::file_type::not_found) return;
  if (type == fs::file_type::directory) {
    fs::create_directory(copy, error);
  } else if (type == fs::file_type::symlink) {
    fs::copy_symlink(real, copy, error);
  } else if (const int file = open(copy.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0666); file >= 0) {
    close(file);
  } else {
    error.assign(errno, std::generic_category());
  }
  require_room_for_copy(error);
}

// std::filesystem::copy_file can stop short and report no error.
void copy_contents(const fs::path& real, const fs::path& copy) {
  constexpr size_t kBytesAtOnce = 1 << 30;
  const int source = open(real.c_str(), O_RDONLY);
  const int target = open(copy.c_str(), O_WRONLY | O_TRUNC);
  long count = source < 0 || target < 0 ? -1 : 1;
  while (count > 0) count = sendfile(target, source, nullptr, kBytesAtOnce);
  const std::error_code error(count < 0 ? errno : 0, std::generic_category());
  if (struct stat status = {}; stat(real.c_str(), &status) == 0) fchmod(target, status.st_mode);
  close(source);
  close(target);
  require_room_for_copy(error);
}

template <typename Function>
void for_each_entry(const fs::path& folder, Function function) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    function(entry->path());
  }
}

}  // namespace

fs::path path_of(int descriptor) {
  std::error_code error;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
}

Overlay::Overlay(const std::string& folder) {
  std::error_code error;
  folder_ = fs::weakly_canonical(folder, error);
  HEDDLE_ASSERT(!folder_.empty());  // Every real path would count as private.
  copies_ = folder_ + "/changed";
}

std::string_view Overlay::as_known(std::string_view path) const {
  if (!is_under(path, copies_)) return path;
  return path == copies_ ? "/" : path.substr(copies_.size());
}

bool Overlay::is_private(const Path& path) const {
  for (Path part = path; part.has_relative_path(); part = part.parent_path()) {
    if (changed_.contains(part)) return true;
  }
  return false;
}

fs::path Overlay::place_of(const Path& path) const {
  return is_private(path) ? copy_of(path) : path;
}

Overlay::Resolved Overlay::resolve(int directory, const Path& path, bool follows) const {
  std::error_code error;
  const Path base = directory == AT_FDCWD ? fs::current_path(error) : path_of(directory);
  const Path full = as_known((base / path).native());
  if (!full.is_absolute()) return {path, true};
  std::deque<Path> ahead(full.begin(), full.end());
  Path reached;
  for (int links = 0; !ahead.empty();) {
    const Path part = ahead.front();
    ahead.pop_front();
    if (part.empty() || part == ".") continue;
    reached = part == ".." ? reached.parent_path() : reached / part;
    const fs::file_type type = type_of(place_of(reached));
    const bool is_link = type == fs::file_type::symlink && (follows || !ahead.empty());
    if (is_link && !leads_to_no_path(reached)) {
      if (++links > kMostLinks) return {"", true};
      const Path target = as_known(fs::read_symlink(place_of(reached), error).native());
      ahead.insert(ahead.begin(), target.begin(), target.end());
      reached = reached.parent_path();
      continue;
    }
    const bool is_last = ahead.empty() || (ahead.size() == 1 && ahead[0].empty());
    if (!is_last && type != fs::file_type::directory) {
      Path rest = place_of(reached);
      for (const Path& next : ahead) rest /= next;
      return {rest, true};
    }
  }
  return {reached, is_under(reached.native(), "/proc") && !is_under(reached.native(), "/proc/sys")};
}

void Overlay::hold_places(const Path& folder) const {
  std::error_code error;
  fs::create_directories(copy_of(folder), error);
  require_room_for_copy(error);
  for_each_entry(folder, [&](const Path& entry) {
    if (!changed_.contains(entry)) make_empty_like(entry, copy_of(entry));
  });
}

void Overlay::make_private(const Path& path, bool keeps_contents) {
  std::error_code error;
  const Path copy = copy_of(path);
  fs::create_directories(copy.parent_path(), error);
  require_room_for_copy(error);
  make_empty_like(path, copy);
  if (keeps_contents && type_of(path) == fs::file_type::regular) {
    copy_contents(path, copy);
    move_readers_to_copy(path, copy);
  } else if (keeps_contents && type_of(path) == fs::file_type::directory) {
    for_each_entry(path, [&](const Path& entry) {
      if (++copied_entries_ > kMostCopiedEntries || entry == folder_) {
        refuse("renaming or changing the real folder " + path.string() +
                   ", which holds too much to copy",
               "Let the program work in a smaller folder, or in TMPDIR.");
      }
      if (!changed_.contains(entry)) make_private(entry, true);
    });
  }
  changed_.insert(path);
}

std::string Overlay::redirect(int directory, const char* path, FileUse use, bool follows) {
  const auto [known, is_dead_end] = resolve(directory, path, follows);
  if (is_dead_end || is_under(known.native(), folder_)) return known;
  if (is_private(known)) return copy_of(known);
  const fs::file_type type = type_of(known);
  const bool is_folder = type == fs::file_type::directory;
  if (use == FileUse::kCreateInside && is_folder) {
    std::error_code error;
    fs::create_directories(copy_of(known), error);
    return copy_of(known);
  }
  if (use == FileUse::kAlter && type == fs::file_type::character) {
    // A device must go on working as one, so a file that nobody reads takes the change.
    const Path stand_in = folder_ + "/device";
    make_empty_like(known, stand_in);
    return stand_in;
  }
  if (use == FileUse::kOpen && is_folder && type_of(copy_of(known)) == type) {
    hold_places(known);
    return copy_of(known);
  }
  if (use == FileUse::kRead || use == FileUse::kOpen || use == FileUse::kCreateInside ||
      (use == FileUse::kCreate && type != fs::file_type::not_found) ||
      (follows && type == fs::file_type::character)) {
    return known;
  }
  if (use == FileUse::kReplace && is_folder) {
    hold_places(known);
    std::error_code error;
    if (!fs::is_empty(copy_of(known), error)) return copy_of(known);  // The call will fail.
  }
  make_private(known, use == FileUse::kChange || use == FileUse::kAlter);
  return copy_of(known);
}

}  // namespace heddle::sim::host
