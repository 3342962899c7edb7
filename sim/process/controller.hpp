// The controller is the one fiber that stands outside executions. It begins them, and they hand
// control back to it. Its stack and what it allocates are never rolled back.
//
// A process has one controller, as it has one address space, so its state belongs to no world.
#pragma once

#include <cstdint>

namespace heddle::sim::controller {

// Why the program has handed control back.
enum class Request : uint8_t {
  kEnded,
  kPaused,  // It has stopped at its start, or at the end of the shared start, as it was asked to.
  kNested,  // It has called heddle::check.
  kRemapping,  // It is about to change its mappings, and was asked to say so.
  kRestart,    // It is a child process, and has called exec.
};

// `body` is first entered when the program makes its first request, and must not return.
void start(void (*body)(Request first));

// For the controller: continues the program from its last request, until its next.
Request run_program();
// For the program's threads.
void request(Request request);

// What the program has done that restoring memory does not undo.
struct SideEffects {
  // Since the checkpoint: descriptors may have been opened or closed, and private files written.
  bool files = false;
  // At any time: it has changed protections, or mapped memory that is executable or is a writable
  // view of a file. A checkpoint could not copy and protect that, so only forking is safe.
  bool special_mappings = false;
};
SideEffects& side_effects();

// While this is on, `will_do_irreversibly` pauses the program.
void pause_before_irreversible(bool pause);
bool pauses_before_irreversible();
// While this is on, `will_change_mappings` makes the request kRemapping.
void announce_remapping(bool announce);

// The fronts call the rest just before the program's own call.

// It reads files, or opens, closes or duplicates descriptors. A later checkpoint can keep the
// result.
void will_use_files();
// It makes something that later executions could change and no checkpoint can restore, such as a
// written file or a pipe. The start that executions share must end here.
void will_do_irreversibly();
// Whether it has done so in this execution. If not, no other process has learnt anything from it.
bool has_done_irreversibly();
// It has the system map, unmap or protect memory. A checkpoint cannot be restored over that.
void will_change_mappings(bool is_special);

}  // namespace heddle::sim::controller
