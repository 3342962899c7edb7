#include "sim/host/opening.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "sim/base/system_call.hpp"
#include "sim/host/input.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

bool creates_new_file(int flags) {
  return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
}

bool leads_to(int descriptor, const struct stat& status) {
  struct stat own = {};
  return system_call(SYS_fstat, descriptor, &own) == 0 && is_same_file(own, status);
}

// Opened anew, as /dev/stdout is, the file that takes the output would be emptied or overwritten.
int output_with(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return -1;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    const OpenFile* file = known_open_file(descriptor);
    if (file != nullptr && file->kind == FileKind::kOutside && leads_to(descriptor, status)) {
      return descriptor;
    }
  }
  return -1;
}

// The name by which the `heddle` command knows a pipe from outside.
std::string source_at(int directory, const std::string& path, const struct stat& status) {
  if (const OpenFile* input = input_with(status)) return std::to_string(input->inherited_as);
  const int place = openat(directory, path.c_str(), O_PATH);
  std::string source = path_of(place);
  close(place);
  return source;
}

}  // namespace

FileUse use_of_open(int flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return FileUse::kCreateInside;
  if (creates_new_file(flags)) return FileUse::kCreate;
  if ((flags & O_TRUNC) != 0) return FileUse::kReplace;
  return (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY ? FileUse::kOpen : FileUse::kChange;
}

bool open_follows_link(int flags) {
  return (flags & O_NOFOLLOW) == 0 && !creates_new_file(flags);
}

Opening::Opening(int directory, const char* path, int flags) : flags_(flags) {
  const bool follows = open_follows_link(flags);
  const std::string seen = redirect(directory, path, FileUse::kRead, follows);
  if ((flags & O_PATH) == 0 && !creates_new_file(flags)) {
    system_call(SYS_newfstatat, directory, seen.c_str(), &status_,
                follows ? 0 : AT_SYMLINK_NOFOLLOW);
  }
  const int mode = flags & O_ACCMODE;
  const bool is_pipe = S_ISFIFO(status_.st_mode);
  Pipe* own_pipe = is_pipe ? pipe_with(status_) : nullptr;
  if (files_are_private() && is_pipe && own_pipe == nullptr && mode != O_WRONLY) {
    if (mode == O_RDWR)
      refuse_input(std::string("The program reads and writes the pipe ") + path + ".");
    path_ = redirect(AT_FDCWD, path_of_kept_input(source_at(directory, seen, status_)).c_str(),
                     FileUse::kOpen, true);
    return;
  }
  if (files_are_private() && mode != O_RDONLY) output_ = output_with(status_);
  path_ = output_ >= 0 ? "/dev/null" : redirect(directory, path, use_of_open(flags), follows);
  if (own_pipe == nullptr || !own_pipe->is_named) return;
  named_pipe_ = own_pipe;
  begin_descriptor_step();
  if (may_wait()) both_ends_ = move_to_own_number(openat(directory, path_.c_str(), O_RDWR));
}

bool Opening::may_wait() const {
  return (flags_ & O_NONBLOCK) == 0 && (flags_ & O_ACCMODE) != O_RDWR;
}

void Opening::finish(int descriptor) {
  const int error = errno;
  if (both_ends_ >= 0) close(both_ends_);
  if (descriptor < 0) {
    require_room(error);
    if (named_pipe_ != nullptr) note_fruitless_call();
  } else if (output_ >= 0) {
    dup3(output_, descriptor, flags_ & O_CLOEXEC);
    note_duplicate(output_, descriptor);
  } else {
    note_opened(descriptor);
    if (named_pipe_ != nullptr && open_file(descriptor) != nullptr) meet_other_end();
  }
  errno = error;
}

void Opening::meet_other_end() {
  Pipe& pipe = *named_pipe_;
  const int mode = flags_ & O_ACCMODE;
  if (mode != O_WRONLY) ++pipe.opened_for_reading;
  if (mode != O_RDONLY) ++pipe.opened_for_writing;
  note_change_of(pipe);
  if (!may_wait()) return;
  const auto is_other_end = [&](int descriptor) {
    return leads_to(descriptor, status_) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != mode;
  };
  if (std::ranges::none_of(open_descriptors(), is_other_end)) {
    const uint64_t& opened = mode == O_RDONLY ? pipe.opened_for_writing : pipe.opened_for_reading;
    const uint64_t before = opened;
    wait_for_descriptor([&] { return opened != before; },
                        [] { return "for the other end of a named pipe to be opened"; });
  }
  self().acquire(pipe.written);
}

}  // namespace heddle::sim::host
