// The controller is the one fiber that stands outside executions. It begins them, and they hand
// control back to it. Its stack and what it allocates are never rolled back.
#pragma once

#include <cstdint>

namespace heddle::sim::controller {

enum class Request : uint8_t {
  kEnded,
  kPaused,  // It has stopped before its first choice or side effect, as it was asked to.
  kNested,  // The program has called heddle::check.
};

// `body` is first entered when the program makes its first request, and must not return.
void start(void (*body)(Request first));

// For the controller: continues the program from its last request, until its next.
Request run_program();
// For the program's threads.
void request(Request request);

// What an execution has done that restoring memory does not undo.
struct SideEffects {
  bool files = false;     // Descriptors may be open, and private files written.
  bool mappings = false;  // Only a fresh process is clean.
};
SideEffects& side_effects();

void pause_before_side_effect(bool pause);
// Call these before the deed.
void will_use_files();
void will_change_mappings();

}  // namespace heddle::sim::controller
