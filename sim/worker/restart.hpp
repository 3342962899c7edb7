// exec, for a child that starts its own program again.
//
// A real exec would load the simulator anew, under guards that were made for the old addresses. So
// the child instead restores a copy of memory from before the executable's constructors ran.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heddle::sim::worker {

struct Invocation {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

// For the controller, while the program waits at its start: takes that copy.
void keep_start();

// For a child's thread. Refuses the call if there is no copy.
[[noreturn]] void exec_own_program(const Invocation& invocation);
// For the controller, on the request that this makes.
void restart_program();

// For the main thread at the program's start: what exec was given, if it has been called.
const std::optional<Invocation>& invocation_by_exec();

}  // namespace heddle::sim::worker
