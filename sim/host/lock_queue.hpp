// The threads that wait to take one lock or semaphore.
//
// A waiter is runnable exactly while it could take it, or once its deadline has come. So which
// waiter wins is simply the choice of the next thread, and nobody wakes only to wait again.
#pragma once

#include "sim/host/thread.hpp"

namespace heddle::sim::host {

class LockQueue {
 public:
  // Waits for its turn to take `step`, and says whether the lock is available then, which it is not
  // after a timeout. `available` is whether it is now, and `shared` that the thread only reads.
  bool wait(Step step, bool shared, bool available, const Explanation& explanation, Time deadline) {
    Thread& thread = self();
    step.role = deadline == kNever ? Step::Role::kAcquires : Step::Role::kPlain;
    Thread::LockWait& waiter = thread.lock_wait;
    waiter = {std::exchange(first_, &thread), deadline, shared, available};
    thread.explanation = &explanation;
    if (deadline != kNever) scheduler().set_alarm(thread, deadline);
    update(thread);
    scheduler().point(step);
    if (deadline != kNever) scheduler().set_alarm(thread, kNever);
    thread.explanation = nullptr;
    Thread** link = &first_;
    while (*link != &thread) link = &(*link)->lock_wait.next;
    *link = waiter.next;
    if (!waiter.available) scheduler().polled();
    return waiter.available;
  }

  // The owner of the queue calls this whenever the lock is taken or released.
  void set_available(bool to_exclusive, bool to_shared) {
    for (Thread* thread = first_; thread != nullptr; thread = thread->lock_wait.next) {
      thread->lock_wait.available = thread->lock_wait.shared ? to_shared : to_exclusive;
      update(*thread);
    }
  }
  void set_available(bool available) { set_available(available, available); }

  bool empty() const { return first_ == nullptr; }
  // The thread that came last. The queue must not be empty.
  const Thread& latest() const { return *first_; }

 private:
  static void update(Thread& thread) {
    const Thread::LockWait& waiter = thread.lock_wait;
    scheduler().set_enabled(thread, waiter.available || waiter.deadline <= scheduler().now());
  }

  Thread* first_ = nullptr;
};

}  // namespace heddle::sim::host
