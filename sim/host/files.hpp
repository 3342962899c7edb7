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

enum class FileUse {
  kRead,
  kChange,
  kReplace,  // Its contents need not be copied.
};

// Until this is called, files are real. TMPDIR should name the subfolder "tmp".
void keep_files_in(std::string folder);

// The path to give to the system in place of `path`, which may be relative to `directory`.
std::string redirect(int directory, const char* path, FileUse use);

// Descriptors from here up are the simulator's own.
inline constexpr int kFirstOwnDescriptor = 800;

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
    int copy;
    long position;
  };

  std::vector<Descriptor> descriptors_;
  int working_directory_;
  bool has_positions_ = false;
  std::set<std::string> private_files_;
};

}  // namespace heddle::sim::host
