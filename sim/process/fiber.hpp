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

  // Makes this the fiber that stands for the process's own stack. Comes before all else, once.
  void adopt_native();
  // `entry` must not return. A `thread_pointer` of 0 means the process's own.
  void start(Range stack, Address thread_pointer, Entry entry, void* argument);
  // Frees the stack of a fiber that will never be resumed.
  void abandon();

  // Suspends the running fiber and continues this one.
  void resume();

  static Fiber& running() { return *running_; }
  // While it is suspended: its registers and frames are at and above this address.
  Address stack_pointer() const { return stack_pointer_; }

 private:
  static inline Fiber* running_ = nullptr;

  boost::fibers::context* context_ = nullptr;
  Address thread_pointer_ = 0;
  Address stack_pointer_ = 0;
};

}  // namespace heddle::sim
