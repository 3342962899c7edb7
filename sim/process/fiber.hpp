// A Boost.Fiber fiber with a thread pointer of its own.
//
// Boost.Fiber switches stacks; which fiber runs next is always our decision, never that of its
// ready queue. A fiber never ends and is never unwound: it is abandoned, and its stack is rolled
// back or used again.
#pragma once

#include "sim/base/access.hpp"

namespace boost::fibers {
class context;
}

namespace heddle::sim {

class Fiber {
 public:
  using Entry = void (*)(void* argument);

  // An address in Boost.Fiber's library. It keeps its state in thread-local storage, which all
  // thread pointers must therefore share.
  static Address library_code();

  // The fiber that stands for the process's own stack. The first call comes before any `start`.
  static Fiber& native();

  // Prepares the fiber, which runs when it is first resumed. `entry` must not return.
  // A `thread_pointer` of 0 means the process's own.
  void start(Range stack, Address thread_pointer, Entry entry, void* argument);
  // Promises that it will never be resumed, so that its stack can be used again.
  void abandon();

  // Suspends the running fiber and continues this one.
  void resume();

  static Fiber& running() { return *running_; }
  // While it is suspended: its registers and frames are at and above this address.
  Address stack_pointer() const { return stack_pointer_; }
  // While it is suspended: where its innermost frame keeps the caller's frame pointer and return
  // address. Null until it has run.
  const void* suspended_frame() const { return suspended_frame_; }

 private:
  // These tell AddressSanitizer of a switch of stacks, in builds that have it.
  static void announce_switch_to(const Fiber& next);
  static void confirm_switch();

  static inline Fiber* running_ = nullptr;  // A fact of the process, which outlives worlds.

  boost::fibers::context* context_ = nullptr;
  Range stack_;
  Address thread_pointer_ = 0;
  Address stack_pointer_ = 0;
  const void* suspended_frame_ = nullptr;
};

}  // namespace heddle::sim
