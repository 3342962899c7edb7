// Calls that wait for a descriptor.
//
// All threads share one real one, so a call that really waited would stop the very thread that
// could end the wait. Instead the kernel is only ever asked whether a call can go ahead. If not,
// the thread blocks in the scheduler, and is looked at again whenever another has used a pipe.
#pragma once

#include <poll.h>

#include <functional>
#include <span>

#include "sim/host/descriptors.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::host {

enum class Direction : uint8_t { kIn, kOut };

// One call of the program's that reads or writes.
struct Transfer {
  int descriptor;
  Direction direction;
  uint64_t bytes;
  int flags = 0;  // As for send and recv.
  // Makes the real call for all but the first `moved` bytes. It runs on the program's side.
  std::function<long(uint64_t moved)> attempt;
};

// Returns what the call would, and sets errno. Writing to a pipe with no reader raises SIGPIPE.
long transfer(const Transfer& call);

// As poll(2), with a virtual deadline.
int poll_descriptors(std::span<pollfd> requests, Time deadline);

// A scheduling point before a call on a pipe or a file lock, if are_file_calls_steps or once
// any thread has had to wait for one.
void begin_descriptor_step();
// Whether calls on files are scheduling points even if they need not wait. It is one choice for the
// whole execution, since those steps would hide the others in a program that logs much.
bool are_file_calls_steps();
// Comes before the program's own read or write, and does nothing for other descriptors.
void begin_stored_file_step(int descriptor);
// Comes before a call that names a path.
void begin_path_step();
// Blocks until `is_ready`, and says whether that came before the deadline.
bool wait_for_descriptor(const std::function<bool()>& is_ready, const Explanation& explanation,
                         Time deadline = kNever);
// For a call that would have had to wait, and was asked not to. A loop of them lets others move.
void note_fruitless_call();

// The running thread has closed or altered it, which comes before what the other end then sees.
void note_change_of(Pipe& pipe);
// Wakes the threads whose waits can now end.
void wake_descriptor_waiters();

}  // namespace heddle::sim::host
