// Calls that name files. See sim/host/files.hpp for the policy.
#include "sim/host/files.hpp"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <functional>

#include "sim/abi/libc/accesses.hpp"
#include "sim/abi/libc/recorded_paths.hpp"
#include "sim/base/system_call.hpp"
#include "sim/core/world.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/host/opening.hpp"
#include "sim/host/pipes.hpp"
#include "sim/process/controller.hpp"
#include "sim/process/system_call_trap.hpp"

using namespace heddle::sim;
using host::FileUse;
using libc::Words;

namespace {

constexpr FileUse kRead = FileUse::kRead;
constexpr FileUse kOpen = FileUse::kOpen;
constexpr FileUse kCreate = FileUse::kCreate;
constexpr FileUse kChange = FileUse::kChange;
constexpr FileUse kAlter = FileUse::kAlter;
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
    if (paths.size() != 0) host::begin_path_step();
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
  const long result = real();
  if (static_cast<int>(result) == -1 && paths.size() != 0) {
    const SimulatorScope simulator;
    host::require_room(errno);
  }
  return result;
}

// `descriptor_in` finds the descriptor in what the call returns.
long open_path(Words& words, const std::function<long()>& real, int word, bool is_at, long flags,
               int (*descriptor_in)(long)) {
  if (words[word] == 0) return real();
  const SimulatorScope simulator;
  host::begin_path_step();
  host::Opening opening(is_at ? static_cast<int>(words[word - 1]) : AT_FDCWD,
                        libc::pointer(words[word]), static_cast<int>(flags));
  words[word] = reinterpret_cast<long>(opening.path());
  long result = 0;
  {
    const ProgramScope program;
    result = real();
  }
  opening.finish(descriptor_in(result));
  return result;
}

int descriptor_itself(long result) {
  return static_cast<int>(result);
}

int descriptor_behind(long stream) {
  return stream != 0 ? fileno_unlocked(libc::pointer<FILE>(stream)) : -1;
}

// The flags of open that a mode of fopen stands for.
int flags_of_mode(long text) {
  const SimulatorScope simulator;
  const std::string_view whole = libc::pointer(text);
  const std::string_view mode = whole.substr(0, whole.find(','));
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  const int access = has('+') ? O_RDWR : mode.starts_with('r') ? O_RDONLY : O_WRONLY;
  return access | (mode.starts_with('w') ? O_CREAT | O_TRUNC : 0) |
         (mode.starts_with('a') ? O_CREAT | O_APPEND : 0) | (has('x') ? O_EXCL : 0) |
         (has('e') ? O_CLOEXEC : 0);
}

// With no path, freopen opens the stream's own file again, and perhaps for writing.
long reopen_stream(Words& words, const std::function<long()>& real) {
  const host::StreamCall held(libc::pointer<FILE>(words[2]));
  std::string own_path;
  if (const SimulatorScope simulator; words[0] == 0) {
    own_path = "/proc/self/fd/" + std::to_string(descriptor_behind(words[2]));
    words[0] = reinterpret_cast<long>(own_path.c_str());
  }
  return open_path(words, real, 0, false, flags_of_mode(words[1]), descriptor_behind);
}

long make_node(Words& words, const std::function<long()>& real, int word, bool is_at = false) {
  const long path = words[word];
  const long result = with_paths(words, real, {unfollowed(word, kCreate, is_at)});
  struct stat status = {};
  if (static_cast<int>(result) == 0 &&
      fstatat(is_at ? static_cast<int>(words[word - 1]) : AT_FDCWD, libc::pointer(path), &status,
              0) == 0 &&
      S_ISFIFO(status.st_mode)) {
    const SimulatorScope simulator;
    host::note_named_pipe(status);
  }
  return result;
}

struct LibraryWalks {
  int running = 0;
};

// For a function that uses paths of its own making, with calls that cannot be replaced. While it
// runs, they are caught as system calls.
long catching_calls_of(const char* name, bool writes, const std::function<long()>& real) {
  const SimulatorScope simulator;
  controller::will_use_files();
  if (!host::files_are_private()) {
    const ProgramScope program;
    return real();
  }
  if (!system_call_trap::catch_library_calls(true) && (writes || host::has_changed_files())) {
    refuse(std::string(name) + " on changed files with this kernel",
           "It needs the syscall user dispatch of Linux 5.11.");
  }
  ++state<LibraryWalks>().running;
  long result = 0;
  {
    const ProgramScope program;
    result = real();
  }
  if (--state<LibraryWalks>().running == 0) system_call_trap::catch_library_calls(false);
  return result;
}

// When fts changes folder, it checks that the inode is the one that it saw before. That of a folder
// with private changes is not.
void stay_in_folder(long& fts_options) {
  if (host::files_are_private()) fts_options |= FTS_NOCHDIR;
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

bool follows(long at_flags) {
  return (at_flags & AT_SYMLINK_NOFOLLOW) == 0;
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

// The C library's own would make it in the real /tmp.
long make_temporary_stream() {
  std::array<char, 16> path = {"/tmp/tmpfXXXXXX"};
  const auto file = static_cast<int>(make_file(reinterpret_cast<long>(path.data()), 0, 0));
  if (file < 0) return 0;
  unlink(path.data());
  return reinterpret_cast<long>(fdopen(file, "w+"));
}

}  // namespace

#define OPENS(name, word, is_at, flags) \
  FORWARD(name, return open_path(words, real, word, is_at, flags, descriptor_itself))
#define OPENS_STREAM(name) \
  FORWARD(name, return open_path(words, real, 0, false, flags_of_mode(words[1]), descriptor_behind))
#define WALKS(name) FORWARD(name, return catching_calls_of(#name, false, real))
#define WRITES_UNSEEN(name) FORWARD(name, return catching_calls_of(#name, true, real))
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
#define CHANGES_OPEN_FILE(name) FORWARD(name, return with_private_file(words, real))
#define MAKES_FILE(name, suffix, flags)                    \
  FORWARD(name, return make_file(words[0], suffix, flags)) \
  FORWARD(name##64, return make_file(words[0], suffix, flags))

// clang-format off
OPENS(open, 0, false, words[1])
OPENS(open64, 0, false, words[1])
OPENS(__open, 0, false, words[1])
OPENS(__open64, 0, false, words[1])
OPENS(__open_2, 0, false, words[1])
OPENS(__open64_2, 0, false, words[1])
OPENS(openat, 1, true, words[2])
OPENS(openat64, 1, true, words[2])
OPENS(__openat_2, 1, true, words[2])
OPENS(__openat64_2, 1, true, words[2])
OPENS(creat, 0, false, O_WRONLY | O_CREAT | O_TRUNC)
OPENS(creat64, 0, false, O_WRONLY | O_CREAT | O_TRUNC)
OPENS_STREAM(fopen)
OPENS_STREAM(fopen64)
OPENS_STREAM(_IO_fopen)
FORWARD(freopen, return reopen_stream(words, real))
FORWARD(freopen64, return reopen_stream(words, real))
PATHS_AND_64(truncate, {0, kChange})
PATHS_AND_64(stat, {0, kRead})
PATHS_AND_64(lstat, unfollowed(0, kRead))
PATHS_AND_64(fstatat, {1, kRead, true, follows(words[3])})
PATHS(statx, {1, kRead, true, follows(words[2])})
PATHS_AND_64(statfs, {0, kRead})
PATHS_AND_64(statvfs, {0, kRead})
PATHS(pathconf, {0, kRead})
PATHS(getxattr, {0, kRead})
PATHS(lgetxattr, unfollowed(0, kRead))
PATHS(listxattr, {0, kRead})
PATHS(llistxattr, unfollowed(0, kRead))
PATHS(access, {0, kRead})
PATHS(eaccess, {0, kRead})
PATHS(euidaccess, {0, kRead})
PATHS(faccessat, {1, kRead, true})
GIVES_LINK(readlink, 1, unfollowed(0, kRead))
GIVES_LINK(readlinkat, 2, unfollowed(1, kRead, true))
GIVES_PATH(realpath, 1, -1, {0, kRead})
GIVES_PATH(__realpath_chk, 1, -1, {0, kRead})
GIVES_PATH(canonicalize_file_name, -1, -1, {0, kRead})
GIVES_LINK(__readlink_chk, 1, unfollowed(0, kRead))
GIVES_LINK(__readlinkat_chk, 2, unfollowed(1, kRead, true))
PATHS(opendir, {0, kOpen})
PATHS_AND_64(scandir, {0, kOpen})
PATHS_AND_64(scandirat, {1, kOpen, true})
PATHS(chdir, {0, kRead})
PATHS(mkdir, unfollowed(0, kCreate))
PATHS(mkdirat, unfollowed(1, kCreate, true))
FORWARD(mkfifo, return make_node(words, real, 0))
FORWARD(mkfifoat, return make_node(words, real, 1, true))
FORWARD(mknod, return make_node(words, real, 0))
FORWARD(mknodat, return make_node(words, real, 1, true))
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
PATHS(chmod, {0, kAlter})
PATHS(lchmod, unfollowed(0, kAlter))
PATHS(fchmodat, {1, kAlter, true, follows(words[3])})
PATHS(chown, {0, kAlter})
PATHS(lchown, unfollowed(0, kAlter))
PATHS(fchownat, {1, kAlter, true, follows(words[4])})
PATHS(utime, {0, kAlter})
PATHS(utimes, {0, kAlter})
PATHS(lutimes, unfollowed(0, kAlter))
PATHS(utimensat, {1, kAlter, true, follows(words[3])})
PATHS(futimesat, {1, kAlter, true})
PATHS(setxattr, {0, kAlter})
PATHS(lsetxattr, unfollowed(0, kAlter))
PATHS(lremovexattr, unfollowed(0, kAlter))
PATHS(removexattr, {0, kAlter})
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
FORWARD(tmpfile, return make_temporary_stream())
FORWARD(tmpfile64, return make_temporary_stream())
PATHS(fchdir)

// Libraries that were built for a C library before 2.33 call these in place of stat.
PATHS_AND_64(__xstat, {1, kRead})
PATHS_AND_64(__lxstat, unfollowed(1, kRead))
PATHS_AND_64(__fxstatat, {2, kRead, true, follows(words[4])})

WALKS(glob)
WALKS(glob64)
WALKS(ftw)
WALKS(ftw64)
WALKS(nftw)
WALKS(nftw64)
FORWARD(fts_open, stay_in_folder(words[1]); return catching_calls_of("fts_open", false, real))
FORWARD(fts64_open, stay_in_folder(words[1]); return catching_calls_of("fts_open", false, real))
WALKS(fts_read)
WALKS(fts64_read)
WALKS(fts_children)
WALKS(fts64_children)
WALKS(setmntent)
WRITES_UNSEEN(updwtmp)
WRITES_UNSEEN(updwtmpx)
WRITES_UNSEEN(pututline)
WRITES_UNSEEN(pututxline)

// The kernel writes these answers straight into the program's memory, which must be writable.
PATHS_AND_64(fstat)
GIVES_PATH(getcwd, 0, 1)
GIVES_PATH(__getcwd_chk, 0, 1)
GIVES_PATH(get_current_dir_name, -1, -1)
PATHS(sysinfo)
PATHS(uname)
// clang-format on
