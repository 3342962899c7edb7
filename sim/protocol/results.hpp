// How a program's own results reach the command, which judges each execution by them. The simulator
// only carries the text, and knows nothing of what it means.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

// Where the program has been told to put its results.
struct ResultSources {
  // Paths that it writes. Like all that it writes, they are private to the execution.
  std::vector<std::string> files;
  // A host to which it streams them. The name is never looked up, and no real socket is made.
  std::string host;

  bool empty() const { return files.empty() && host.empty(); }
};

// What an execution had put there when it exited.
struct Results {
  std::vector<std::string> texts;  // One for each file, and then the host's if there is a host.
  int exit_status = 0;
};

}  // namespace heddle::sim
