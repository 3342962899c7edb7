#include "sim/host/descriptors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "sim/host/file_locks.hpp"
#include "sim/host/files.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

using Inode = std::pair<dev_t, ino_t>;

struct Descriptors {
  std::vector<std::shared_ptr<OpenFile>> by_number;  // Null until it is used.
  std::map<Inode, std::shared_ptr<Pipe>> pipes;
  std::map<Inode, std::shared_ptr<OpenFile>> inputs;
};

Inode inode_in(const struct stat& status) {
  return {status.st_dev, status.st_ino};
}

std::shared_ptr<OpenFile>& entry_for(int descriptor) {
  std::vector<std::shared_ptr<OpenFile>>& entries = state<Descriptors>().by_number;
  if (descriptor >= std::ssize(entries)) entries.resize(descriptor + 1);
  return entries[descriptor];
}

OpenFile classify_descriptor(int descriptor, const struct stat& status) {
  if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) return {FileKind::kStored};
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
    const int saved_errno = errno;
    const bool is_terminal = isatty(descriptor) != 0;
    errno = saved_errno;
    if (!is_terminal) return {FileKind::kDevice};
    return {files_are_private() ? FileKind::kTerminal : FileKind::kOutside};
  }
  const auto& pipes = state<Descriptors>().pipes;
  const auto pipe = pipes.find(inode_in(status));
  return pipe != pipes.end() ? OpenFile{FileKind::kPipe, pipe->second}
                             : OpenFile{FileKind::kOutside};
}

// Opens `path` as `descriptor` is open, at the same position. -1 if that fails.
int open_like(int descriptor, const std::string& path) {
  const int copy = open(path.c_str(), fcntl(descriptor, F_GETFL) & ~O_NOFOLLOW);
  if (copy >= 0) lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
  return copy;
}

void adopt_descriptor(int descriptor) {
  OpenFile& file = *open_file(descriptor);
  const int mode = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO || mode == O_WRONLY) {
    file.kind = FileKind::kOutside;
  } else if (files_are_private() && file.kind == FileKind::kOutside) {
    file = {.kind = FileKind::kUnreadInput, .inherited_as = descriptor};
    struct stat status = {};
    fstat(descriptor, &status);
    state<Descriptors>().inputs.emplace(inode_in(status), entry_for(descriptor));
  } else if (files_are_private() && file.kind == FileKind::kStored) {
    struct stat status = {};
    fstat(descriptor, &status);
    if (mode == O_RDWR && status.st_nlink == 0) return;  // It is a way back to whoever made it.
    // All workers would otherwise share one position.
    const int copy = open_like(descriptor, fmt::format("/proc/self/fd/{}", descriptor));
    if (copy >= 0) replace_open_file(file, copy);
    file.is_real_and_writable = mode == O_RDWR;
  }
}

void close_entry(std::shared_ptr<OpenFile>& entry) {
  const std::shared_ptr<OpenFile> file = std::move(entry);
  if (!file) return;
  if (file->pipe) note_change_of(*file->pipe);
  if (file.use_count() == 1) release_file_locks(*file);
}

}  // namespace

std::vector<int> open_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  // One of them was the listing's own.
  std::erase_if(numbers, [](int number) {
    return number >= kFirstOwnDescriptor || fcntl(number, F_GETFD) < 0;
  });
  return numbers;
}

bool is_same_file(const struct stat& one, const struct stat& other) {
  return inode_in(one) == inode_in(other);
}

void adopt_inherited_descriptors() {
  for (const int descriptor : open_descriptors()) adopt_descriptor(descriptor);
}

OpenFile* known_open_file(int descriptor) {
  const std::vector<std::shared_ptr<OpenFile>>& entries = state<Descriptors>().by_number;
  return static_cast<size_t>(descriptor) < entries.size() ? entries[descriptor].get() : nullptr;
}

OpenFile* open_file(int descriptor) {
  if (OpenFile* known = known_open_file(descriptor)) return known;
  struct stat status = {};
  if (descriptor >= kFirstOwnDescriptor || fstat(descriptor, &status) != 0) return nullptr;
  entry_for(descriptor) = std::make_shared<OpenFile>(classify_descriptor(descriptor, status));
  return entry_for(descriptor).get();
}

Pipe* pipe_with(const struct stat& status) {
  const auto& pipes = state<Descriptors>().pipes;
  const auto found = pipes.find(inode_in(status));
  return found != pipes.end() ? found->second.get() : nullptr;
}

OpenFile* input_with(const struct stat& status) {
  const auto& inputs = state<Descriptors>().inputs;
  const auto found = inputs.find(inode_in(status));
  return found != inputs.end() ? found->second.get() : nullptr;
}

void note_opened(int descriptor) {
  require_program_descriptor(descriptor);
  note_closed(descriptor, descriptor);
}

void note_pipe(std::span<const int> ends) {
  const auto pipe = std::make_shared<Pipe>();
  for (const int end : ends) {
    note_opened(end);
    entry_for(end) = std::make_shared<OpenFile>(OpenFile{FileKind::kPipe, pipe});
    // All eventfds and epoll instances share one inode.
    struct stat status = {};
    if (ends.size() > 1 && fstat(end, &status) == 0) {
      state<Descriptors>().pipes[inode_in(status)] = pipe;
    }
  }
}

void note_named_pipe(const struct stat& status) {
  state<Descriptors>().pipes[inode_in(status)] = std::make_shared<Pipe>(Pipe{.is_named = true});
}

void note_duplicate(int original, int duplicate) {
  if (original == duplicate) return;
  note_opened(duplicate);
  if (open_file(original) == nullptr) return;
  std::shared_ptr<OpenFile> file = entry_for(original);
  entry_for(duplicate) = std::move(file);
}

void note_closed(unsigned first, unsigned last) {
  std::vector<std::shared_ptr<OpenFile>>& entries = state<Descriptors>().by_number;
  for (size_t number = first; number <= last && number < entries.size(); ++number) {
    close_entry(entries[number]);
  }
}

void replace_open_file(OpenFile& file, int replacement) {
  for (int number = 0; number < std::ssize(state<Descriptors>().by_number); ++number) {
    if (known_open_file(number) != &file) continue;
    dup3(replacement, number, fcntl(number, F_GETFD) == FD_CLOEXEC ? O_CLOEXEC : 0);
  }
  close(replacement);
  file.kind = FileKind::kStored;
}

void move_readers_to_copy(const std::string& path, const std::string& copy) {
  struct stat real = {};
  if (stat(path.c_str(), &real) != 0) return;
  for (int number = 0; number < std::ssize(state<Descriptors>().by_number); ++number) {
    OpenFile* file = known_open_file(number);
    struct stat status = {};
    if (file == nullptr || fstat(number, &status) != 0 || !is_same_file(status, real) ||
        (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY) {
      continue;
    }
    if (const int moved = open_like(number, copy); moved >= 0) replace_open_file(*file, moved);
  }
}

void prepare_to_change(int descriptor) {
  OpenFile* file = known_open_file(descriptor);
  if (file == nullptr || !std::exchange(file->is_real_and_writable, false)) return;
  std::error_code error;
  const std::filesystem::path path = path_of(descriptor);
  if (!std::filesystem::exists(path, error)) return;
  const int copy = open_like(descriptor, redirect(AT_FDCWD, path.c_str(), FileUse::kChange, true));
  if (copy < 0) refuse("changing " + path.string() + " through an inherited descriptor");
  replace_open_file(*file, copy);
}

void require_program_descriptor(int descriptor) {
  if (descriptor < kFirstOwnDescriptor) return;
  report_and_stop(
      {Cause::kNoRoomForPrivateFiles,
       fmt::format("The program needs file descriptor {}, and those from {} up are Heddle's own. "
                   "Keep fewer files open in the checked build.",
                   descriptor, kFirstOwnDescriptor),
       {party(self(), Role::kActs, "asks for it", sites().here())}});
}

void note_pipes_in_checkpoint() {
  for (const std::shared_ptr<OpenFile>& file : state<Descriptors>().by_number) {
    if (file && file->pipe) file->pipe->is_in_checkpoint = true;
  }
}

}  // namespace heddle::sim::host
