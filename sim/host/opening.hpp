// One call that opens a path. Most paths only need redirecting; see files.hpp. But opening a named
// pipe waits for its other end, and some paths lead to input or output of the whole check.
#pragma once

#include <sys/stat.h>

#include <string>

#include "sim/host/descriptors.hpp"
#include "sim/host/files.hpp"

namespace heddle::sim::host {

// What opening a path with these flags of open(2) does to it.
FileUse use_of_open(int flags);
bool open_follows_link(int flags);

class Opening {
 public:
  // Comes before the real call. The arguments are those of openat.
  Opening(int directory, const char* path, int flags);

  // What to give to the real call.
  const char* path() const { return path_.c_str(); }
  // Comes after it, with the new descriptor or -1. May block.
  void finish(int descriptor);

 private:
  bool may_wait() const;
  void meet_other_end();

  int flags_;
  std::string path_;
  struct stat status_ = {};
  int output_ = -1;  // Standard output or error, if the path leads there.
  Pipe* named_pipe_ = nullptr;
  int both_ends_ = -1;  // Of that pipe, so that the real call does not wait.
};

}  // namespace heddle::sim::host
