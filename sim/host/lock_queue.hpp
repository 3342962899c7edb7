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
    Waiter waiter = {&thread, deadline, shared, available, first_};
    first_ = &waiter;
    thread.explanation = &explanation;
    if (deadline != kNever) scheduler().set_alarm(thread, deadline);
    update(waiter);
    scheduler().point(step);
    if (deadline != kNever) scheduler().set_alarm(thread, kNever);
    thread.explanation = nullptr;
    Waiter** link = &first_;
    while (*link != &waiter) link = &(*link)->next;
    *link = waiter.next;
    if (!waiter.available) scheduler().polled();
    return waiter.available;
  }

  // The owner of the queue calls this whenever the lock is taken or released.
  void set_available(bool to_exclusive, bool to_shared) {
    for (Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) {
      waiter->available = waiter->shared ? to_shared : to_exclusive;
      update(*waiter);
    }
  }
  void set_available(bool available) { set_available(available, available); }

  bool empty() const { return first_ == nullptr; }

 private:
  // It lives on the waiting thread's stack.
  struct Waiter {
    Thread* thread;
    Time deadline;
    bool shared;
    bool available;
    Waiter* next;
  };

  static void update(const Waiter& waiter) {
    scheduler().set_enabled(*waiter.thread,
                            waiter.available || waiter.deadline <= scheduler().now());
  }

  Waiter* first_ = nullptr;
};

}  // namespace heddle::sim::host
