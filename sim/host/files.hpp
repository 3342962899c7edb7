// Keeps thousands of executions away from the user's files.
//
// Reading sees the real file system. The first change to a path makes a copy of it in a private
// folder, and for the rest of that execution the path means the copy. Between executions the copies
// are deleted, and descriptors are put back as they were.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace heddle::sim::host {

// What a call does with a path.
enum class FileUse {
  kRead,          // It only looks, as stat does.
  kOpen,          // For reading; if it is a folder, for listing.
  kChange,        // It writes, links or renames the file.
  kAlter,         // It changes the mode, owner, times or attributes.
  kReplace,       // Its contents need not be copied.
  kCreate,        // It makes a new one, and fails if the path exists.
  kCreateInside,  // It makes a file with no name in this folder, which stays as it is.
};

// Until this is called, files are real. TMPDIR should name the subfolder "tmp".
void keep_files_in(const std::string& folder);
bool files_are_private();
// Whether this execution has changed any path yet.
bool has_changed_files();

// The path to give to the system in place of `path`, which may be relative to `directory`.
// Only a call that acts on a final link itself may say that it never `follows` one.
std::string redirect(int directory, const char* path, FileUse use, bool follows);
// The reverse, for an absolute path that the system gave. The result is never longer.
std::string_view path_as_known(std::string_view path);
// For calls that change a file through a descriptor that only reads. -1 if it has no path.
int open_private_copy(int descriptor);

// The paths that mean private copies. A child process shares the copies, and hands this list back.
std::vector<std::string> changed_files();
void adopt_changed_files(const std::vector<std::string>& paths);

// After a call on a file has failed with this error. If that comes of a limit of the check, and is
// not the program's doing, this ends the execution as inconclusive.
void require_room(int error);
[[noreturn]] void report_no_room(int error);

// Descriptors from here up are the simulator's own.
inline constexpr int kFirstOwnDescriptor = 800;
// Closes the descriptor, and returns a duplicate from among those.
int move_to_own_number(int descriptor);

// The open descriptors with their positions, the working directory, and which private files exist.
class FileCheckpoint {
 public:
  FileCheckpoint();
  FileCheckpoint(const FileCheckpoint&) = delete;
  FileCheckpoint& operator=(const FileCheckpoint&) = delete;
  ~FileCheckpoint();

  // Whether an execution can change something even if it opens and closes nothing.
  bool has_positions() const { return has_positions_; }
  void restore() const;

 private:
  struct Descriptor {
    int number;
    int copy;       // The simulator's own duplicate.
    long position;  // -1 if it has none to restore.
    int flags;
    int status_flags;
  };

  std::vector<Descriptor> descriptors_;
  int working_directory_;
  bool has_positions_ = false;
  std::set<std::string> private_files_;
};

}  // namespace heddle::sim::host
