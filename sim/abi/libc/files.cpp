// Calls that name files or make descriptors. See sim/host/files.hpp for the policy.
#include "sim/host/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <functional>

#include "sim/abi/libc/forward.hpp"
#include "sim/abi/libc/recorded_paths.hpp"
#include "sim/base/system_call.hpp"
#include "sim/core/world.hpp"
#include "sim/process/controller.hpp"

using namespace heddle::sim;
using host::FileUse;
using libc::Words;

namespace {

constexpr FileUse kRead = FileUse::kRead;
constexpr FileUse kOpen = FileUse::kOpen;
constexpr FileUse kCreate = FileUse::kCreate;
constexpr FileUse kChange = FileUse::kChange;
constexpr FileUse kReplace = FileUse::kReplace;

// Which word is a path. If it `is_at`, the word before it is the directory that it starts from.
struct Path {
  int word;
  FileUse use;
  bool is_at = false;
  bool follows = true;
};

// For a call that acts on a link itself.
Path unfollowed(int word, FileUse use, bool is_at = false) {
  return {word, use, is_at, false};
}

long with_paths(Words& words, const std::function<long()>& real,
                std::initializer_list<Path> paths) {
  std::array<std::string, 2> texts;
  {
    const SimulatorScope simulator;
    controller::will_use_files();
    std::string* text = texts.data();
    for (const Path& path : paths) {
      if (words[path.word] == 0) continue;
      *text =
          host::redirect(path.is_at ? static_cast<int>(words[path.word - 1]) : AT_FDCWD,
                         reinterpret_cast<const char*>(words[path.word]), path.use, path.follows);
      words[path.word] = reinterpret_cast<long>(text++->c_str());
    }
  }
  return real();
}

// For a call that makes a pipe or a file with no name, whose contents no checkpoint holds.
long making_unnamed(const std::function<long()>& real) {
  {
    const SimulatorScope simulator;
    controller::will_do_irreversibly();
  }
  return real();
}

long locking_if(bool is_lock, const std::function<long()>& real) {
  if (is_lock) {
    const SimulatorScope simulator;
    controller::side_effects().file_locks = true;
  }
  return real();
}

// Other locks of fcntl belong to the process, and not to an open file.
bool locks_open_file(long command) {
  return static_cast<int>(command) == F_OFD_SETLK || static_cast<int>(command) == F_OFD_SETLKW;
}

// A program that closes every descriptor, as daemons do, must leave Heddle's own.
long close_one(Words& words, const std::function<long()>& real) {
  if (static_cast<int>(words[0]) < host::kFirstOwnDescriptor) return with_paths(words, real, {});
  errno = EBADF;
  return -1;
}

long close_many(unsigned first, unsigned last, int flags) {
  const SimulatorScope simulator;
  controller::will_use_files();
  constexpr unsigned kLast = host::kFirstOwnDescriptor - 1;
  return first > kLast ? 0 : close_range(first, std::min(last, kLast), flags);
}

long with_known_path(long result) {
  const SimulatorScope simulator;
  auto* path = reinterpret_cast<char*>(result);
  if (path == nullptr) return result;
  const std::string_view known = host::path_as_known(path);
  std::memmove(path, known.data(), known.size());
  path[known.size()] = '\0';
  return result;
}

long with_private_file(Words& words, const std::function<long()>& real) {
  const SimulatorScope simulator;
  const int copy = host::open_private_copy(static_cast<int>(words[0]));
  if (copy < 0) return real();
  words[0] = copy;
  const long result = real();
  close(copy);
  return result;
}

// The flags follow the path.
Path opened(const Words& words, int word, bool is_at = false) {
  const long flags = words[word + 1];
  if ((flags & O_TMPFILE) == O_TMPFILE) return {word, FileUse::kCreateInside, is_at};
  if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return unfollowed(word, kCreate, is_at);
  const bool only_reads = (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY;
  const FileUse use = (flags & O_TRUNC) != 0 ? kReplace : only_reads ? kOpen : kChange;
  return {word, use, is_at, (flags & O_NOFOLLOW) == 0};
}

bool follows(long at_flags) {
  return (at_flags & AT_SYMLINK_NOFOLLOW) == 0;
}

FileUse use_of_mode(long text) {
  const char* mode = reinterpret_cast<const char*>(text);
  if (mode[0] == 'w') return kReplace;
  return mode[0] == 'a' || std::strchr(mode, '+') != nullptr ? kChange : kOpen;
}

struct TemporaryNames {
  unsigned made = 0;
};

// For mkstemp and its kin. The C library's own would draw on real randomness, and open the file
// unseen.
template <typename Make>
long fill_pattern(long pattern, long suffix, Make make) {
  unsigned& made = state<TemporaryNames>().made;
  char* path = reinterpret_cast<char*>(pattern);
  const size_t length = std::strlen(path) - static_cast<int>(suffix);
  if (length < 6 || std::strncmp(path + length - 6, "XXXXXX", 6) != 0) return with_errno(-EINVAL);
  for (;;) {
    unsigned number = made++;
    for (size_t place = length; place-- > length - 6; number /= 26) path[place] = 'a' + number % 26;
    const int result = make(path);
    if (result >= 0 || errno != EEXIST) return result;
  }
}

long make_file(long pattern, long suffix, long flags) {
  return fill_pattern(pattern, suffix, [&](const char* path) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | static_cast<int>(flags), 0600);
  });
}

long make_folder(long pattern) {
  const auto make = [](const char* path) { return mkdir(path, 0700); };
  return fill_pattern(pattern, 0, make) < 0 ? 0 : pattern;
}

}  // namespace

#define PATHS(name, ...) FORWARD(name, return with_paths(words, real, {__VA_ARGS__}))
#define PATHS_AND_64(name, ...) PATHS(name, __VA_ARGS__) PATHS(name##64, __VA_ARGS__)
// `buffer` and `size` say which words give the place for the answer.
#define GIVES_PATH(name, buffer, size, ...)                                    \
  FORWARD(name, return libc::giving_recorded_path(words, {buffer, size}, [&] { \
            return with_known_path(with_paths(words, real, {__VA_ARGS__}));    \
          }))
#define GIVES_LINK(name, buffer, path)                                                 \
  FORWARD(name, return libc::giving_recorded_link(words, {buffer, (buffer) + 1}, [&] { \
            return with_paths(words, real, {path});                                    \
          }))
#define MAKES_UNNAMED(name) FORWARD(name, return making_unnamed(real))
#define CHANGES_OPEN_FILE(name) FORWARD(name, return with_private_file(words, real))
#define MAKES_FILE(name, suffix, flags)                    \
  FORWARD(name, return make_file(words[0], suffix, flags)) \
  FORWARD(name##64, return make_file(words[0], suffix, flags))

// clang-format off
PATHS_AND_64(open, opened(words, 0))
PATHS(__open_2, opened(words, 0))
PATHS(__open64_2, opened(words, 0))
PATHS_AND_64(openat, opened(words, 1, true))
PATHS(__openat_2, opened(words, 1, true))
PATHS(__openat64_2, opened(words, 1, true))
PATHS_AND_64(creat, {0, kReplace})
PATHS_AND_64(fopen, {0, use_of_mode(words[1])})
PATHS_AND_64(freopen, {0, use_of_mode(words[1])})
PATHS_AND_64(truncate, {0, kChange})
PATHS_AND_64(stat, {0, kRead})
PATHS_AND_64(lstat, unfollowed(0, kRead))
PATHS_AND_64(fstatat, {1, kRead, true, follows(words[3])})
PATHS(statx, {1, kRead, true, follows(words[2])})
PATHS(access, {0, kRead})
PATHS(faccessat, {1, kRead, true})
GIVES_LINK(readlink, 1, unfollowed(0, kRead))
GIVES_LINK(readlinkat, 2, unfollowed(1, kRead, true))
GIVES_PATH(realpath, 1, -1, {0, kRead})
GIVES_PATH(__realpath_chk, 1, -1, {0, kRead})
GIVES_PATH(canonicalize_file_name, -1, -1, {0, kRead})
PATHS(opendir, {0, kOpen})
PATHS_AND_64(scandir, {0, kOpen})
PATHS(chdir, {0, kRead})
PATHS(mkdir, unfollowed(0, kCreate))
PATHS(mkdirat, unfollowed(1, kCreate, true))
PATHS(mkfifo, unfollowed(0, kCreate))
PATHS(mkfifoat, unfollowed(1, kCreate, true))
PATHS(mknod, unfollowed(0, kCreate))
PATHS(rmdir, unfollowed(0, kReplace))
PATHS(remove, unfollowed(0, kReplace))
PATHS(unlink, unfollowed(0, kReplace))
PATHS(unlinkat, unfollowed(1, kReplace, true))
PATHS(rename, unfollowed(0, kChange), unfollowed(1, kChange))
PATHS(renameat, unfollowed(1, kChange, true), unfollowed(3, kChange, true))
PATHS(renameat2, unfollowed(1, kChange, true), unfollowed(3, kChange, true))
PATHS(link, {0, kChange}, unfollowed(1, kCreate))
PATHS(linkat, {1, kChange, true}, unfollowed(3, kCreate, true))
PATHS(symlink, unfollowed(1, kCreate))
PATHS(symlinkat, unfollowed(2, kCreate, true))
PATHS(chmod, {0, kChange})
PATHS(lchmod, unfollowed(0, kChange))
PATHS(fchmodat, {1, kChange, true, follows(words[3])})
PATHS(chown, {0, kChange})
PATHS(lchown, unfollowed(0, kChange))
PATHS(fchownat, {1, kChange, true, follows(words[4])})
PATHS(utime, {0, kChange})
PATHS(utimes, {0, kChange})
PATHS(lutimes, unfollowed(0, kChange))
PATHS(utimensat, {1, kChange, true, follows(words[3])})
PATHS(setxattr, {0, kChange})
PATHS(removexattr, {0, kChange})
CHANGES_OPEN_FILE(fchmod)
CHANGES_OPEN_FILE(fchown)
CHANGES_OPEN_FILE(futimens)
CHANGES_OPEN_FILE(futimes)
CHANGES_OPEN_FILE(fsetxattr)
CHANGES_OPEN_FILE(fremovexattr)
MAKES_FILE(mkstemp, 0, 0)
MAKES_FILE(mkostemp, 0, words[1])
MAKES_FILE(mkstemps, words[1], 0)
MAKES_FILE(mkostemps, words[1], words[2])
FORWARD(mkdtemp, return make_folder(words[0]))

// These name no file, but change what is open.
FORWARD(close, return close_one(words, real))
FORWARD(close_range, return close_many(words[0], words[1], words[2]))
FORWARD(closefrom, return close_many(words[0], UINT_MAX, 0))
FORWARD(flock, return locking_if(true, real))
FORWARD(fcntl, return locking_if(locks_open_file(words[1]), real))
FORWARD(fcntl64, return locking_if(locks_open_file(words[1]), real))
PATHS(fclose)
PATHS(fchdir)
PATHS(dup)
PATHS(dup2)
PATHS(dup3)
MAKES_UNNAMED(tmpfile)
MAKES_UNNAMED(tmpfile64)
MAKES_UNNAMED(pipe)
MAKES_UNNAMED(pipe2)
MAKES_UNNAMED(eventfd)
MAKES_UNNAMED(socketpair)
MAKES_UNNAMED(memfd_create)

// The kernel writes these answers straight into the program's memory, which must be writable.
PATHS_AND_64(fstat)
PATHS_AND_64(getrlimit)
GIVES_PATH(getcwd, 0, 1)
GIVES_PATH(__getcwd_chk, 0, 1)
GIVES_PATH(get_current_dir_name, -1, -1)
PATHS(sysinfo)
PATHS(uname)
// clang-format on
