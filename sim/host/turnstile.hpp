// The threads that wait to take one lock or semaphore.
//
// A waiter is runnable exactly while it could pass, or once its deadline has come. So which waiter
// wins is simply the choice of the next thread, and nobody wakes only to wait again.
#pragma once

#include <vector>

#include "sim/host/thread.hpp"

namespace heddle::sim::host {

class Turnstile {
 public:
  // Takes `step`, and says whether the way was open then. A deadline of 0 only tries.
  bool pass(Step step, bool shared, bool open, const Explanation& explanation, Time deadline) {
    Thread& thread = self();
    step.role = deadline == kNever ? Step::Role::kAcquires : Step::Role::kPlain;
    Waiter waiter = {&thread, deadline, shared, open, first_};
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
    if (!waiter.open) scheduler().polled();
    return waiter.open;
  }

  void set_open(bool to_exclusive, bool to_shared) {
    for (Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) {
      waiter->open = waiter->shared ? to_shared : to_exclusive;
      update(*waiter);
    }
  }
  void set_open(bool open) { set_open(open, open); }

  bool empty() const { return first_ == nullptr; }

 private:
  // It lives on the waiting thread's stack.
  struct Waiter {
    Thread* thread;
    Time deadline;
    bool shared;
    bool open;
    Waiter* next;
  };

  static void update(const Waiter& waiter) {
    scheduler().set_enabled(*waiter.thread, waiter.open || waiter.deadline <= scheduler().now());
  }

  Waiter* first_ = nullptr;
};

}  // namespace heddle::sim::host
