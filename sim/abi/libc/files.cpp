// Calls that name files or make descriptors. See sim/host/files.hpp for the policy.
#include "sim/host/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <functional>

#include "sim/abi/libc/forward.hpp"
#include "sim/core/controller.hpp"
#include "sim/core/world.hpp"

using namespace heddle::sim;
using host::FileUse;
using libc::Words;

namespace {

constexpr FileUse kRead = FileUse::kRead;
constexpr FileUse kChange = FileUse::kChange;
constexpr FileUse kReplace = FileUse::kReplace;

// Which word is a path. If it `is_at`, the word before it is the directory that it starts from.
struct Path {
  int word;
  FileUse use;
  bool is_at = false;
};

long with_paths(Words& words, const std::function<long()>& real,
                std::initializer_list<Path> paths) {
  std::array<std::string, 2> texts;
  {
    const SimulatorScope simulator;
    controller::will_use_files();
    std::string* text = texts.data();
    for (const Path& path : paths) {
      if (words[path.word] == 0) continue;
      *text = host::redirect(path.is_at ? static_cast<int>(words[path.word - 1]) : AT_FDCWD,
                             reinterpret_cast<const char*>(words[path.word]), path.use);
      words[path.word] = reinterpret_cast<long>(text++->c_str());
    }
  }
  return real();
}

FileUse use_of_flags(long flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return kRead;
  if ((flags & O_TRUNC) != 0) return kReplace;
  return (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY ? kRead : kChange;
}

FileUse use_of_mode(long text) {
  const char* mode = reinterpret_cast<const char*>(text);
  if (mode[0] == 'w') return kReplace;
  return mode[0] == 'a' || std::strchr(mode, '+') != nullptr ? kChange : kRead;
}

// The C library's own would draw on real randomness, and open the file unseen.
template <typename Make>
long make_unique(long pattern, long suffix, Make make) {
  static constinit unsigned made = 0;
  char* path = reinterpret_cast<char*>(pattern);
  const size_t length = std::strlen(path) - static_cast<int>(suffix);
  if (length < 6 || std::strncmp(path + length - 6, "XXXXXX", 6) != 0) return errno = EINVAL, -1;
  for (;;) {
    unsigned number = made++;
    for (size_t place = length; place-- > length - 6; number /= 26) path[place] = 'a' + number % 26;
    const int result = make(path);
    if (result >= 0 || errno != EEXIST) return result;
  }
}

long make_file(long pattern, long suffix, long flags) {
  return make_unique(pattern, suffix, [&](const char* path) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | static_cast<int>(flags), 0600);
  });
}

long make_folder(long pattern) {
  return make_unique(pattern, 0, [](const char* path) { return mkdir(path, 0700); }) < 0 ? 0
                                                                                         : pattern;
}

}  // namespace

#define PATHS(name, ...) FORWARD(name, return with_paths(words, real, {__VA_ARGS__}))
#define PATHS_AND_64(name, ...) PATHS(name, __VA_ARGS__) PATHS(name##64, __VA_ARGS__)
#define MAKES_FILE(name, suffix, flags)                    \
  FORWARD(name, return make_file(words[0], suffix, flags)) \
  FORWARD(name##64, return make_file(words[0], suffix, flags))

// clang-format off
PATHS_AND_64(open, {0, use_of_flags(words[1])})
PATHS(__open_2, {0, use_of_flags(words[1])})
PATHS(__open64_2, {0, use_of_flags(words[1])})
PATHS_AND_64(openat, {1, use_of_flags(words[2]), true})
PATHS_AND_64(creat, {0, kReplace})
PATHS_AND_64(fopen, {0, use_of_mode(words[1])})
PATHS_AND_64(freopen, {0, use_of_mode(words[1])})
PATHS_AND_64(truncate, {0, kChange})
PATHS_AND_64(stat, {0, kRead})
PATHS_AND_64(lstat, {0, kRead})
PATHS_AND_64(fstatat, {1, kRead, true})
PATHS(statx, {1, kRead, true})
PATHS(access, {0, kRead})
PATHS(faccessat, {1, kRead, true})
PATHS(readlink, {0, kRead})
PATHS(realpath, {0, kRead})
PATHS(opendir, {0, kRead})
PATHS(chdir, {0, kRead})
PATHS(mkdir, {0, kReplace})
PATHS(mkdirat, {1, kReplace, true})
PATHS(mkfifo, {0, kReplace})
PATHS(rmdir, {0, kReplace})
PATHS(remove, {0, kReplace})
PATHS(unlink, {0, kReplace})
PATHS(unlinkat, {1, kReplace, true})
PATHS(rename, {0, kChange}, {1, kReplace})
PATHS(renameat, {1, kChange, true}, {3, kReplace, true})
PATHS(renameat2, {1, kChange, true}, {3, kChange, true})
PATHS(link, {0, kChange}, {1, kReplace})
PATHS(linkat, {1, kChange, true}, {3, kReplace, true})
PATHS(symlink, {1, kReplace})
PATHS(symlinkat, {2, kReplace, true})
PATHS(chmod, {0, kChange})
PATHS(fchmodat, {1, kChange, true})
PATHS(chown, {0, kChange})
PATHS(utime, {0, kChange})
PATHS(utimes, {0, kChange})
PATHS(utimensat, {1, kChange, true})
MAKES_FILE(mkstemp, 0, 0)
MAKES_FILE(mkostemp, 0, words[1])
MAKES_FILE(mkstemps, words[1], 0)
MAKES_FILE(mkostemps, words[1], words[2])
FORWARD(mkdtemp, return make_folder(words[0]))

// These name no file, but change what is open.
PATHS_AND_64(tmpfile)
PATHS(close)
PATHS(fclose)
PATHS(fchdir)
PATHS(dup)
PATHS(dup2)
PATHS(dup3)
PATHS(pipe)
PATHS(pipe2)
PATHS(eventfd)
PATHS(socketpair)
PATHS(memfd_create)

// The kernel writes these answers straight into the program's memory, which must be writable.
PATHS_AND_64(fstat)
PATHS_AND_64(getrlimit)
PATHS(getcwd)
PATHS(sysinfo)
PATHS(times)
PATHS(uname)
// clang-format on
