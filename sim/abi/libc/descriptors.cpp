// Calls that make, duplicate, lock or close descriptors, and name no file.
#include "sim/host/descriptors.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <climits>
#include <functional>

#include "sim/abi/libc/accesses.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/file_locks.hpp"
#include "sim/host/files.hpp"
#include "sim/host/input.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/processes.hpp"
#include "sim/process/controller.hpp"

using namespace heddle::sim;
using libc::Words;

namespace {

// For a call that makes a file with no name, whose contents no checkpoint holds. `note` is given
// the result, if the call succeeds.
long make_unnamed(const std::function<long()>& real, const std::function<void(int)>& note) {
  const SimulatorScope simulator;
  controller::will_do_irreversibly();
  const auto result = static_cast<int>(real());
  if (result >= 0) note(result);
  return result;
}

long make_one_ended_pipe(const std::function<long()>& real) {
  return make_unnamed(real, [](int descriptor) { host::note_pipe({&descriptor, 1}); });
}

long make_two_ended_pipe(long ends, Address caller, const std::function<long()>& real) {
  libc::Accesses{caller}.write(libc::pointer(ends), 2 * sizeof(int));
  return make_unnamed(real, [&](int /*zero*/) { host::note_pipe({libc::pointer<int>(ends), 2}); });
}

// `real` closes the descriptor, whatever it returns.
long closing(int descriptor, const std::function<long()>& real) {
  {
    const SimulatorScope simulator;
    controller::will_use_files();
    const host::OpenFile* file = host::known_open_file(descriptor);
    if (file != nullptr && file->pipe) host::begin_descriptor_step();
    host::release_process_locks(descriptor);
  }
  const long result = real();
  const SimulatorScope simulator;
  host::note_closed(descriptor, descriptor);
  return result;
}

// A program that closes every descriptor, as daemons do, must leave Heddle's own.
long close_one(int descriptor, const std::function<long()>& real) {
  return descriptor < host::kFirstOwnDescriptor ? closing(descriptor, real) : with_errno(-EBADF);
}

long close_many(unsigned first, unsigned last, int flags) {
  const SimulatorScope simulator;
  controller::will_use_files();
  constexpr unsigned kLast = host::kFirstOwnDescriptor - 1;
  if (first > kLast) return 0;
  const int result = close_range(first, std::min(last, kLast), flags);
  if (result == 0 && (flags & CLOSE_RANGE_CLOEXEC) == 0) host::note_closed(first, last);
  return result;
}

// A stream in memory has none, which is no error.
int descriptor_of_stream(long stream) {
  const int saved_errno = errno;
  const int descriptor = fileno_unlocked(libc::pointer<FILE>(stream));
  errno = saved_errno;
  return descriptor;
}

// `wanted` is the number, or the least number, that the duplicate is to have.
long duplicating(long original, long wanted, const std::function<long()>& real) {
  const SimulatorScope simulator;
  controller::will_use_files();
  host::require_program_descriptor(static_cast<int>(wanted));
  const auto duplicate = static_cast<int>(real());
  if (duplicate >= 0) host::note_duplicate(static_cast<int>(original), duplicate);
  return duplicate;
}

// Where files are real, other processes must see the lock too.
long locking(const std::function<int()>& model, const std::function<long()>& real) {
  const SimulatorScope simulator;
  if (host::is_child_process()) refuse(Cause::kRefusedProcessCall, "file locks in a child process");
  if (const int error = model()) return with_errno(-error);
  return host::files_are_private() ? 0 : real();
}

long control_descriptor(const Words& words, const std::function<long()>& real) {
  const auto command = static_cast<int>(words[1]);
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
    return duplicating(words[0], words[2], real);
  if (!host::is_lock_command(command)) return real();
  auto& range = *libc::pointer<struct flock>(words[2]);
  const short type = range.l_type;
  return locking([&] { return host::lock_file_range(static_cast<int>(words[0]), command, range); },
                 [&] {
                   range.l_type = type;  // A query has overwritten it.
                   return real();
                 });
}

// POSIX lets lockf be these calls of fcntl, and in the C library it is.
long lock_from_position(const Words& words) {
  const auto descriptor = static_cast<int>(words[0]);
  const auto operation = static_cast<int>(words[1]);
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = words[2]};
  if (operation == F_TEST) {
    range.l_type = F_RDLCK;
    if (fcntl(descriptor, F_GETLK, &range) != 0) return -1;
    return range.l_type == F_UNLCK ? 0 : with_errno(-EACCES);
  }
  if (operation == F_ULOCK) range.l_type = F_UNLCK;
  if (operation != F_ULOCK && operation != F_LOCK && operation != F_TLOCK)
    return with_errno(-EINVAL);
  return fcntl(descriptor, operation == F_LOCK ? F_SETLKW : F_SETLK, &range);
}

// Such a request needs no descriptor that can write, so there may be no private copy.
bool alters_real_file(const Words& words) {
  if (_IOC_DIR(static_cast<unsigned>(words[1])) != _IOC_WRITE || !host::files_are_private()) {
    return false;
  }
  const auto descriptor = static_cast<int>(words[0]);
  const host::OpenFile* file = host::open_file(descriptor);
  return file != nullptr && file->kind == host::FileKind::kStored &&
         ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY || file->is_real_and_writable);
}

long control_device(const Words& words, const std::function<long()>& real) {
  if (const SimulatorScope simulator; static_cast<unsigned>(words[1]) == FIONREAD) {
    host::prepare_to_read(static_cast<int>(words[0]));
    host::begin_descriptor_step();
    host::note_fruitless_call();  // A loop may ask until there is something to read.
  } else if (alters_real_file(words)) {
    refuse("ioctl, to change the attributes of a file");
  }
  return real();
}

long shut_down(long descriptor, const std::function<long()>& real) {
  const SimulatorScope simulator;
  host::begin_descriptor_step();
  const long result = real();
  const host::OpenFile* file = host::open_file(static_cast<int>(descriptor));
  if (file != nullptr && file->pipe) host::note_change_of(*file->pipe);
  return result;
}

// Some of these calls return the error number, and others set errno.
long resizing(long descriptor, const std::function<long()>& real) {
  const SimulatorScope simulator;
  host::prepare_to_change(static_cast<int>(descriptor));
  const auto result = static_cast<int>(real());
  if (result != 0) host::require_room(result < 0 ? errno : result);
  return result;
}

}  // namespace

#define RESIZES(name)                            \
  FORWARD(name, return resizing(words[0], real)) \
  FORWARD(name##64, return resizing(words[0], real))

// clang-format off
FORWARD(pipe, return make_two_ended_pipe(words[0], CALLER, real))
FORWARD(pipe2, return make_two_ended_pipe(words[0], CALLER, real))
FORWARD(socketpair, return make_two_ended_pipe(words[3], CALLER, real))
FORWARD(eventfd, return make_one_ended_pipe(real))
FORWARD(epoll_create, return make_one_ended_pipe(real))
FORWARD(epoll_create1, return make_one_ended_pipe(real))
FORWARD(memfd_create, return make_unnamed(real, host::note_opened))

FORWARD(dup, return duplicating(words[0], 0, real))
FORWARD(dup2, return duplicating(words[0], words[1], real))
FORWARD(dup3, return duplicating(words[0], words[1], real))
FORWARD(fcntl, return control_descriptor(words, real))
FORWARD(fcntl64, return control_descriptor(words, real))
FORWARD(ioctl, return control_device(words, real))
FORWARD(flock, return locking([&] { return host::lock_whole_file(words[0], words[1]); }, real))
FORWARD(lockf, return lock_from_position(words))
FORWARD(lockf64, return lock_from_position(words))
RESIZES(ftruncate)
RESIZES(fallocate)
RESIZES(posix_fallocate)

FORWARD(shutdown, return shut_down(words[0], real))
FORWARD(close, return close_one(words[0], real))
FORWARD(close_range, return close_many(words[0], words[1], words[2]))
FORWARD(closefrom, return close_many(words[0], UINT_MAX, 0))
FORWARD(fclose, const host::StreamCall held(libc::pointer<FILE>(words[0]));
        return closing(descriptor_of_stream(words[0]), real))
FORWARD(closedir, return closing(words[0] != 0 ? dirfd(libc::pointer<DIR>(words[0])) : -1, real))
// clang-format on
