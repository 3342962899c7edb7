// Each system call goes to the function that an ordinary program would have called, and so reaches
// the same model. One that is not listed here is refused.
#include "sim/abi/libc/system_calls.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include <algorithm>
#include <csignal>
#include <cstdarg>
#include <cstdio>

#include "sim/abi/libc/accesses.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/files.hpp"
#include "sim/host/opening.hpp"
#include "sim/host/thread.hpp"
#include "sim/host/waits.hpp"

namespace heddle::sim::libc {
namespace {

// The words are the arguments of futex(2). Returns the result, or the negated error number.
long futex(const Words& words) {
  const SimulatorScope simulator;
  const auto* word = reinterpret_cast<const uint32_t*>(words[0]);
  const int operation = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
  const auto* time = reinterpret_cast<const timespec*>(words[3]);
  const bool has_bitset = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
  const uint32_t bitset = has_bitset ? words[5] : FUTEX_BITSET_MATCH_ANY;
  if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET) {
    // Linux wakes one even if it is asked for none.
    return host::futex_wake(word, std::max(1, static_cast<int>(words[2])), bitset);
  }
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) {
    refuse("futex operation " + std::to_string(operation));
  }
  Time deadline = kNever;
  if (time != nullptr) {
    if (!host::is_valid(*time) || time->tv_sec < 0) return -EINVAL;
    const clockid_t clock =
        (words[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    deadline = has_bitset ? host::deadline_at(clock, *time) : host::deadline_after(*time);
  }
  return -host::futex_wait(word, words[2], bitset, deadline);
}

long ask_kernel(long number, const Words& words) {
  const SimulatorScope simulator;
  return system_call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

// The kernel's form of what a function of the C library has returned.
long without_errno(long result) {
  return result == -1 ? -errno : result;
}

// For a function that takes the same arguments as its system call.
template <typename Result>
long call_as(void* function, const Words& words) {
  const long result = call_with(function, words);
  return without_errno(sizeof(Result) == sizeof(int) ? static_cast<int>(result) : result);
}

// The kernel fills only as many words as it has processors for, and says how many bytes that is.
long get_affinity(const Words& words) {
  const long needed = (get_nprocs() + 63) / 64 * 8L;
  const auto given = static_cast<unsigned>(words[1]);
  if (given < needed || given % 8 != 0) return -EINVAL;
  sched_getaffinity(static_cast<pid_t>(words[0]), needed, pointer<cpu_set_t>(words[2]));
  return needed;
}

// The kernel's sets have one word, and the C library's many.
long mask_signals(const Words& words) {
  sigset_t set = {};
  sigset_t old = {};
  if (words[1] != 0) set.__val[0] = *pointer<uint64_t>(words[1]);
  const int error =
      pthread_sigmask(static_cast<int>(words[0]), words[1] != 0 ? &set : nullptr, &old);
  if (words[2] != 0) *pointer<uint64_t>(words[2]) = old.__val[0];
  return -error;
}

long get_working_folder(const Words& words) {
  const char* path = getcwd(pointer(words[0]), words[1]);
  return path != nullptr ? static_cast<long>(length_of(path)) + 1 : -errno;
}

[[noreturn]] void refuse_system_call(long number) {
  const SimulatorScope simulator;
  refuse("system call " + std::to_string(number));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CALL_AS(type, name, function) \
  case SYS_##name:                    \
    return call_as<type>(reinterpret_cast<void*>(&::function), words);
#define INT_CALL(name) CALL_AS(int, name, name)
#define LONG_CALL(name) CALL_AS(long, name, name)
// NOLINTEND(bugprone-macro-parentheses)

// Returns the result, or the negated error number.
long simulate_system_call(long number, Words words) {
  // These two have no flags.
  if (number == SYS_faccessat || number == SYS_fchmodat) words[3] = 0;
  // clang-format off
  switch (number) {
    // Paths
    INT_CALL(open) INT_CALL(openat) INT_CALL(creat) INT_CALL(truncate) INT_CALL(stat)
    INT_CALL(lstat) CALL_AS(int, newfstatat, fstatat) INT_CALL(statx) INT_CALL(statfs)
    INT_CALL(access) INT_CALL(faccessat) LONG_CALL(readlink) CALL_AS(int, faccessat2, faccessat)
    LONG_CALL(readlinkat) INT_CALL(chdir) INT_CALL(mkdir) INT_CALL(mkdirat) INT_CALL(mknod)
    INT_CALL(mknodat) INT_CALL(rmdir) INT_CALL(unlink) INT_CALL(unlinkat) INT_CALL(rename)
    INT_CALL(renameat) INT_CALL(renameat2) INT_CALL(link) INT_CALL(linkat) INT_CALL(symlink)
    INT_CALL(symlinkat) INT_CALL(chmod) INT_CALL(fchmodat) INT_CALL(chown) INT_CALL(lchown)
    INT_CALL(fchownat) INT_CALL(utime) INT_CALL(utimes) INT_CALL(futimesat) INT_CALL(setxattr)
    INT_CALL(lsetxattr) INT_CALL(removexattr) INT_CALL(lremovexattr) LONG_CALL(getxattr)
    LONG_CALL(listxattr)
    // Descriptors
    LONG_CALL(read) LONG_CALL(readv) LONG_CALL(pread64) LONG_CALL(preadv) LONG_CALL(write)
    LONG_CALL(writev) LONG_CALL(pwrite64) LONG_CALL(pwritev) LONG_CALL(sendto) LONG_CALL(recvfrom)
    LONG_CALL(sendmsg) LONG_CALL(recvmsg) LONG_CALL(sendfile) LONG_CALL(copy_file_range)
    LONG_CALL(lseek) LONG_CALL(getdents64) INT_CALL(close) INT_CALL(close_range) INT_CALL(dup)
    INT_CALL(dup2) INT_CALL(dup3) INT_CALL(fcntl) INT_CALL(ioctl) INT_CALL(flock) INT_CALL(fstat)
    INT_CALL(fstatfs) INT_CALL(fchdir) INT_CALL(fchmod) INT_CALL(fchown) INT_CALL(fsetxattr)
    INT_CALL(fremovexattr) INT_CALL(ftruncate) INT_CALL(fallocate) INT_CALL(fsync)
    INT_CALL(fdatasync) INT_CALL(pipe) INT_CALL(pipe2) INT_CALL(socketpair) INT_CALL(shutdown)
    CALL_AS(int, eventfd2, eventfd) INT_CALL(memfd_create) INT_CALL(poll) INT_CALL(ppoll)
    INT_CALL(select) INT_CALL(epoll_create) INT_CALL(epoll_create1) INT_CALL(epoll_ctl)
    INT_CALL(epoll_wait) INT_CALL(epoll_pwait) INT_CALL(socket)
    // Memory, time and the process
    LONG_CALL(mmap) INT_CALL(munmap) INT_CALL(mprotect) LONG_CALL(mremap) INT_CALL(madvise)
    INT_CALL(msync) INT_CALL(clock_gettime) INT_CALL(clock_getres) INT_CALL(gettimeofday)
    LONG_CALL(time) LONG_CALL(times) INT_CALL(nanosleep) INT_CALL(getrusage) INT_CALL(getpid)
    INT_CALL(gettid) INT_CALL(getppid) INT_CALL(getuid) INT_CALL(geteuid) INT_CALL(getgid)
    INT_CALL(getegid) INT_CALL(getcpu) INT_CALL(sched_yield) INT_CALL(sched_setaffinity)
    LONG_CALL(getrandom) INT_CALL(uname) INT_CALL(sysinfo) INT_CALL(getrlimit) INT_CALL(umask)
    INT_CALL(kill) INT_CALL(fork) INT_CALL(execve) INT_CALL(wait4) CALL_AS(int, exit_group, _exit)
    case SYS_futex:
      return futex(words);
    case SYS_sched_getaffinity:
      return get_affinity(words);
    case SYS_rt_sigprocmask:
      return mask_signals(words);
    case SYS_getcwd:
      return get_working_folder(words);
    case SYS_clock_nanosleep:
      return -static_cast<int>(call_with(reinterpret_cast<void*>(&clock_nanosleep), words));
    case SYS_utimensat:
      if (words[1] != 0) return call_as<int>(reinterpret_cast<void*>(&utimensat), words);
      return without_errno(futimens(static_cast<int>(words[0]), pointer<timespec>(words[2])));
    case SYS_tgkill:
      if (static_cast<pid_t>(words[1]) != gettid()) refuse_system_call(number);
      return without_errno(raise(static_cast<int>(words[2])));
    case SYS_membarrier:  // Programs have a fallback for kernels without these.
    case SYS_get_mempolicy:
    case SYS_set_mempolicy:
    case SYS_mbind:
    case SYS_openat2:
      return -ENOSYS;
    default:
      refuse_system_call(number);
  }
  // clang-format on
}

// The loader's calls always come here, and the C library's while one of its functions that walk
// folders runs. They are made as they are, but on the private copies.
long serve_library_call(long number, Words words) {
  const bool is_at = number == SYS_openat || number == SYS_newfstatat || number == SYS_statx;
  long& path = words[is_at ? 1 : 0];
  if (!is_at && number != SYS_stat && number != SYS_lstat && number != SYS_access &&
      number != SYS_chdir && number != SYS_statfs) {
    return ask_kernel(number, words);
  }
  const SimulatorScope simulator;
  const auto flags = static_cast<int>(words[number == SYS_newfstatat ? 3 : 2]);
  const bool opens = number == SYS_openat;
  const host::FileUse use = opens ? host::use_of_open(flags) : host::FileUse::kRead;
  const bool only_reads = use == host::FileUse::kRead || use == host::FileUse::kOpen;
  if (path == 0 || (only_reads && !host::has_changed_files())) return ask_kernel(number, words);
  const bool follows = opens   ? host::open_follows_link(flags)
                       : is_at ? (flags & AT_SYMLINK_NOFOLLOW) == 0
                               : number != SYS_lstat;
  const std::string place =
      host::redirect(is_at ? static_cast<int>(words[0]) : AT_FDCWD, pointer(path), use, follows);
  path = reinterpret_cast<long>(place.c_str());
  return ask_kernel(number, words);
}

}  // namespace

long serve_system_call(long number, const Words& words, bool is_of_system) {
  const int saved_errno = errno;
  const long result =
      is_of_system ? serve_library_call(number, words) : simulate_system_call(number, words);
  errno = saved_errno;
  return result;
}

}  // namespace heddle::sim::libc

HEDDLE_EXPORT long syscall(long number, ...) noexcept {
  using namespace heddle::sim;
  libc::Words words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  return with_errno(inside_simulator() ? libc::ask_kernel(number, words)
                                       : libc::serve_system_call(number, words, false));
}
