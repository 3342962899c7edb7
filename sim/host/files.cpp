#include "sim/host/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "sim/base/system_call.hpp"
#include "sim/core/world.hpp"
#include "sim/host/entropy.hpp"
#include "sim/host/moved_paths.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/controller.hpp"

namespace heddle::sim::host {
namespace {

namespace fs = std::filesystem;

struct Files {
  std::optional<Overlay> overlay;  // None while files are real.
};

std::optional<Overlay>& overlay() {
  return state<Files>().overlay;
}

std::string entropy_file() {
  std::vector<std::byte> bytes(256 << 10);
  draw_entropy(bytes);
  controller::will_use_files();  // Drawing was a choice, at which a checkpoint may have been taken.
  const int file = memfd_create("entropy", MFD_CLOEXEC);
  if (write(file, bytes.data(), bytes.size()) < 0) return "";
  return "/proc/self/fd/" + std::to_string(file);
}

// Launchers such as `time` leave their logs open, and a position to restore slows every execution.
bool is_outside_output(int descriptor) {
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) return true;
  return overlay() && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY &&
         !path_of(descriptor).native().starts_with(overlay()->folder());
}

// Whether a checkpoint could restore the descriptor that opening this path would give.
bool can_share_descriptor(int directory, const char* path) {
  // The checkpoint keeps a copy of each, and the usual limit leaves room for about 200.
  constexpr int kMostShared = 64;
  if (controller::side_effects().file_locks || system_call(SYS_fcntl, kMostShared, F_GETFD) >= 0) {
    return false;
  }
  struct stat status = {};
  return system_call(SYS_newfstatat, directory, path, &status, 0) != 0 || S_ISREG(status.st_mode) ||
         S_ISDIR(status.st_mode);
}

std::set<std::string> list_private_files() {
  std::set<std::string> paths;
  std::error_code error;
  if (!overlay()) return paths;
  for (fs::recursive_directory_iterator entry(overlay()->folder(), error), end; entry != end;
       entry.increment(error)) {
    paths.insert(entry->path());
  }
  return paths;
}

}  // namespace

void keep_files_in(const std::string& folder) {
  overlay().emplace(folder);
}

std::string redirect(int directory, const char* path, FileUse use, bool follows) {
  const bool may_have_moved = has_moved_paths() && (directory == AT_FDCWD || path[0] == '/');
  const std::string moved = may_have_moved ? present_path(path) : "";
  if (may_have_moved) path = moved.c_str();
  const bool only_reads = use == FileUse::kRead || use == FileUse::kOpen;
  const bool ends_shared_start =
      !only_reads || (use == FileUse::kOpen && controller::pauses_before_irreversible() &&
                      !can_share_descriptor(directory, path));
  ends_shared_start ? controller::will_do_irreversibly() : controller::will_use_files();
  if (use == FileUse::kCreateInside) use = FileUse::kRead;
  const std::string_view text = path;
  if (use == FileUse::kOpen && (text == "/dev/urandom" || text == "/dev/random")) {
    return entropy_file();
  }
  // The system does not know the process by the number that the program was given.
  const std::string own_folder = "/proc/" + std::to_string(process_id()) + "/";
  if (text.starts_with(own_folder)) {
    const std::string real = "/proc/self/" + std::string(text.substr(own_folder.size()));
    return redirect(directory, real.c_str(), use, follows);
  }
  if (!overlay() || text.empty() || (only_reads && !overlay()->has_changes())) return path;
  const int saved_errno = errno;
  std::string result = overlay()->redirect(directory, path, use, follows);
  errno = saved_errno;
  return result;
}

std::string_view path_as_known(std::string_view path) {
  return overlay() ? overlay()->as_known(path) : path;
}

std::vector<std::string> changed_files() {
  if (!overlay()) return {};
  return {overlay()->changed().begin(), overlay()->changed().end()};
}

void adopt_changed_files(const std::vector<std::string>& paths) {
  if (overlay()) overlay()->changed().insert(paths.begin(), paths.end());
}

int open_private_copy(int descriptor) {
  std::error_code error;
  const fs::path path = path_of(descriptor);
  if (!overlay() || !path.is_absolute() || !fs::exists(path, error)) return -1;
  return open(redirect(AT_FDCWD, path.c_str(), FileUse::kChange, true).c_str(), O_RDONLY);
}

FileCheckpoint::FileCheckpoint() : private_files_(list_private_files()) {
  std::vector<int> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    struct stat status = {};
    if (number >= kFirstOwnDescriptor || fstat(number, &status) != 0) continue;
    const bool has_position =
        S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !is_outside_output(number));
    const long position = has_position ? lseek(number, 0, SEEK_CUR) : -1;
    descriptors_.push_back({number, fcntl(number, F_DUPFD, kFirstOwnDescriptor), position,
                            fcntl(number, F_GETFD), fcntl(number, F_GETFL)});
    has_positions_ = has_positions_ || position >= 0;
  }
  const int directory = open(".", O_PATH);
  working_directory_ = fcntl(directory, F_DUPFD, kFirstOwnDescriptor);
  close(directory);
}

FileCheckpoint::~FileCheckpoint() {
  for (const Descriptor& descriptor : descriptors_) close(descriptor.copy);
  close(working_directory_);
}

void FileCheckpoint::restore() const {
  if (close_range(0, kFirstOwnDescriptor - 1, 0) != 0) {
    // Linux before 5.9 lacks the call.
    for (int number = 0; number < kFirstOwnDescriptor; ++number) close(number);
  }
  for (const Descriptor& descriptor : descriptors_) {
    dup2(descriptor.copy, descriptor.number);
    if (descriptor.flags != 0) fcntl(descriptor.number, F_SETFD, descriptor.flags);
    if (descriptor.position < 0) continue;
    lseek(descriptor.number, descriptor.position, SEEK_SET);
    fcntl(descriptor.number, F_SETFL, descriptor.status_flags);
  }
  [[maybe_unused]] const int lost = fchdir(working_directory_);
  std::error_code error;
  for (const std::string& path : list_private_files()) {
    if (!private_files_.contains(path)) fs::remove_all(path, error);
  }
}

}  // namespace heddle::sim::host
