// The process's place among others: its id, and the children that it has started.
//
// A child runs to its end inside the call that starts it, so all that its parent ever sees of it is
// how and when it ended. worker/child_process.hpp does the running.
#pragma once

#include <vector>

#include "sim/core/agent.hpp"

namespace heddle::sim::host {

// Takes a child's status, in the form that waitpid gives, to its parent. It does not return.
using ChildEnding = void (*)(int wait_status);

// What stays the same when the process starts its program again with exec.
struct ProcessIdentity {
  struct Child {
    int id;
    int wait_status;
    Time ended;
  };

  int id = 0;  // Counted from that of the first process.
  int parent_id = -1;
  int children_started = 0;
  std::vector<Child> children;   // Those that have not been waited for.
  ChildEnding ending = nullptr;  // Null in the first process.
};
ProcessIdentity& process_identity();

// What getpid and getppid give.
int process_id();
int parent_process_id();
bool is_child_process();

// The program has mapped memory that a child would share with it, which is not modelled.
void note_shared_mapping();
bool has_shared_mapping();

// For the parent: the id that the child will have, and then the record of its end.
int next_child_id();
void add_ended_child(int id, int wait_status, Time ended);
// For the child. Of the program's threads only the running one goes on.
void become_child(int id, ChildEnding ending);

// As waitpid does, for one child or, if `id` is not positive, for any. Returns the child's id, or 0
// if it has not ended yet and the call does not block, or the negated error number.
int wait_for_child(int id, int& wait_status, bool blocks);

// In the first process these return, and the caller reports a crash. A child's death is no finding:
// its parent learns of it, and decides.
void end_if_child(int exit_status);
// For a signal that the program has no handler for.
void kill_if_child(int signal);
// For a fault or an abort. The program's handler runs first, as a death test may expect.
void crash_if_child(int signal);

}  // namespace heddle::sim::host
