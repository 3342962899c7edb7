// The frames that are on a thread's stack now, whether the thread runs or is suspended.
//
// They are found by unwinding, so exceptions, longjmp and alloca need no bookkeeping. Unlike a
// site, the result is the same in every execution, and may decide whether there is a finding.
#pragma once

#include <optional>

#include "sim/host/thread.hpp"
#include "sim/process/module_file.hpp"

namespace heddle::sim::host {

struct KnownModule {
  enum class Owner : uint8_t { kProgram, kLanguageRuntime, kSimulator };

  Range extent;
  Address bias = 0;
  ModuleFile* file = nullptr;
  Owner owner = Owner::kProgram;
};

// Null outside every module. The pointer is good until the next call.
const KnownModule* known_module_at(Address address);
// For when a module has been loaded, perhaps where another used to be.
void list_modules_again();

struct StackFrame {
  Range range;  // From the stack pointer at its current call, to just past its return address.
  Address frame_pointer = 0;
  Address code = 0;  // Where its current call returns to.
  Address return_address = 0;
  Address saved_registers = 0;  // From here up, the frame holds no variable.
  bool is_in_probe = false;
  KnownModule module;
};

// Goes from the innermost frame outwards.
class StackWalk {
 public:
  // It must be inlined, so that the walk of the running thread begins in a frame that is alive.
  [[gnu::always_inline]] explicit StackWalk(const Thread& thread) : stack_(thread.stack) {
    start_above(&thread.fiber == &Fiber::running() ? __builtin_frame_address(0)
                                                   : thread.fiber.suspended_frame());
  }

  // Null after the last frame that can be unwound. The frame is good until the next call.
  const StackFrame* next();
  // Goes on to the end, and says whether that is where the thread began. It is not if the program
  // has switched to a stack of its own, or has code that cannot be unwound.
  bool reaches_start_of_thread();

 private:
  void start_above(const void* frame_record);

  Range stack_;
  StackFrame frame_;  // The last one that `next` gave.
  Address callers_frame_pointer_ = 0;
};

}  // namespace heddle::sim::host
