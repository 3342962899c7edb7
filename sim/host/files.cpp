#include "sim/host/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>
#include <fstream>

#include "sim/base/system_call.hpp"
#include "sim/core/world.hpp"
#include "sim/host/descriptors.hpp"
#include "sim/host/entropy.hpp"
#include "sim/host/moved_paths.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/signals.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/controller.hpp"

namespace heddle::sim::host {
namespace {

namespace fs = std::filesystem;

rlim_t file_size_limit() {
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

struct Files {
  rlim_t given_size_limit = file_size_limit();
  std::optional<Overlay> overlay;  // None while files are real.
  std::string process_status_path;
};

std::optional<Overlay>& overlay() {
  return state<Files>().overlay;
}

// The path of a new file in memory.
std::string file_holding(std::span<const std::byte> bytes) {
  const int file = memfd_create("simulated", MFD_CLOEXEC);
  if (file < 0) report_no_room(errno);
  if (write(file, bytes.data(), bytes.size()) != std::ssize(bytes)) report_no_room(EFBIG);
  return "/proc/self/fd/" + std::to_string(file);
}

std::string entropy_file() {
  std::vector<std::byte> bytes(256 << 10);
  draw_entropy(bytes);
  controller::will_use_files();  // Drawing was a choice, at which a checkpoint may have been taken.
  return file_holding(bytes);
}

// The real /proc/self/stat differs between executions, and knows nothing of simulated threads. This
// one has the ids, the number of threads, and a fixed size of 1 GiB with 64 MiB resident.
std::string process_status_file() {
  const auto is_alive = [](const Thread* thread) {
    return !thread->finished() && !thread->service;
  };
  std::string text = fmt::format(
      "{0} (program) R {1} {0} {0} 0 -1 0 0 0 0 0 0 0 0 0 20 0 {2} 0 0 1073741824 16384",
      process_id(), parent_process_id(), std::ranges::count_if(threads(), is_alive));
  constexpr int kFurtherFields = 28;
  for (int field = 0; field < kFurtherFields; ++field) text += " 0";
  text += '\n';
  // A program may ask again and again, so one file serves each time.
  std::string& path = state<Files>().process_status_path;
  std::error_code error;
  if (fs::read_symlink(path, error).native().starts_with("/memfd:simulated")) {
    std::ofstream(path) << text;
  } else {
    path = file_holding(std::as_bytes(std::span(text)));
  }
  return path;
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
  if (system_call(SYS_fcntl, kMostShared, F_GETFD) >= 0) return false;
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

bool files_are_private() {
  return overlay().has_value();
}

bool has_changed_files() {
  return overlay() && overlay()->has_changes();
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
  const std::string_view text = path;
  if (use == FileUse::kOpen && (text == "/dev/urandom" || text == "/dev/random")) {
    return entropy_file();
  }
  if (use == FileUse::kOpen && text == "/proc/self/stat") return process_status_file();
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
  return open(redirect(AT_FDCWD, path.c_str(), FileUse::kAlter, true).c_str(), O_RDONLY);
}

void require_room(int error) {
  if (error == EFBIG && file_size_limit() != RLIM_INFINITY) {
    if (file_size_limit() == state<Files>().given_size_limit) report_no_room(error);
    raise_signal(SIGXFSZ, "writes past the limit that the program has set");
    errno = error;
  }
  if (overlay() && (error == ENOSPC || error == EDQUOT || error == ENFILE)) report_no_room(error);
}

void report_no_room(int error) {
  const char* remedy = "Set TMPDIR to a folder with more room.";
  if (error == EFBIG) remedy = "Raise `ulimit -f`.";
  if (error == EMFILE || error == ENFILE) remedy = "Raise `ulimit -n`.";
  report_and_stop({Cause::kNoRoomForPrivateFiles,
                   fmt::format("Heddle has no room for the files that the program uses: {}. {}",
                               strerrordesc_np(error), remedy),
                   {party(self(), Role::kActs, "needs it", sites().here())}});
}

int move_to_own_number(int descriptor) {
  const int moved = fcntl(descriptor, F_DUPFD, kFirstOwnDescriptor);
  close(descriptor);
  return moved;
}

FileCheckpoint::FileCheckpoint() : private_files_(list_private_files()) {
  note_pipes_in_checkpoint();
  for (const int number : open_descriptors()) {
    struct stat status = {};
    fstat(number, &status);
    const bool has_position =
        S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !is_outside_output(number));
    const long position = has_position ? lseek(number, 0, SEEK_CUR) : -1;
    descriptors_.push_back({number, fcntl(number, F_DUPFD, kFirstOwnDescriptor), position,
                            fcntl(number, F_GETFD), fcntl(number, F_GETFL)});
    has_positions_ = has_positions_ || position >= 0;
  }
  working_directory_ = move_to_own_number(open(".", O_PATH));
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
