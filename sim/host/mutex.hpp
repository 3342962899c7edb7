// The model of a lock that one thread holds at a time. It serves the program's mutexes and spin
// locks, and the C library's own locks. Reader-writer locks share the helpers at the end.
#pragma once

#include <string>
#include <string_view>

#include "sim/host/lock_queue.hpp"
#include "sim/host/locks.hpp"

namespace heddle::sim::host {

struct Mutex {
  static constexpr std::string_view kNoun = "mutex";

  // What a robust mutex knows of the data that it guards.
  enum class Health : uint8_t {
    kConsistent,
    kOwnerDied,       // A thread ended while holding it.
    kNotRecoverable,  // The next owner unlocked it without making it consistent.
  };

  Thread* owner = nullptr;
  uint32_t depth = 0;  // Above 1 only in a recursive mutex.
  Health health = Health::kConsistent;
  order::VectorClock released;
  LockQueue queue;

  bool has_waiters() const { return !queue.empty(); }
};

// How the program knows a Mutex.
struct MutexName {
  const volatile void* object;
  std::string_view phrase = "a mutex";  // Completes "waits for ...".
  MutexAttributes attributes;
};

// Waits for its turn to take `action`, and says whether the mutex is free then.
bool wait_until_free(Mutex& mutex, const MutexName& name, std::string_view action, Time deadline);
// These return 0 or an error number. `take_mutex` has a scheduling point, and `release_mutex` none.
int take_mutex(Mutex& mutex, const MutexName& name, Time deadline);
int release_mutex(Mutex& mutex, const MutexName& name);
// Releases it with the scheduling points of an unlock.
int unlock_mutex(Mutex& mutex, const MutexName& name);

// Whether an unlock needs scheduling points. See look_for_try_locks.
bool can_try_locks();
// Without probes nothing else separates a critical section from the plain accesses after it.
void after_unlock();

// Completes "a mutex ...", as in "that thread 2 holds".
std::string held_by(const Thread& holder, const Thread& waiter);
// Returns EPERM.
int report_bad_unlock(Cause cause, std::string message, const volatile void* lock);

// Lasts while the running thread waits for a lock, and tells the scheduler if that wait closes a
// cycle of threads and locks. `holder` is the lock's own member, which changes during the wait.
class LockWait {
 public:
  LockWait(Thread* const& holder, Time deadline) : thread_(self()) {
    if (deadline != kNever) return;
    thread_.lock_holder = &holder;
    // A program that may unlock another thread's mutex can still get out of a cycle.
    if (holder == nullptr || scheduler().has_lock_cycle() || !settings().wants(Kind::kApiMisuse)) {
      return;
    }
    const Thread* next = holder;
    while (next != nullptr && next != &thread_) {
      next = next->lock_holder != nullptr ? *next->lock_holder : nullptr;
    }
    if (next != nullptr) scheduler().note_lock_cycle();
  }
  LockWait(const LockWait&) = delete;
  LockWait& operator=(const LockWait&) = delete;
  ~LockWait() { thread_.lock_holder = nullptr; }

 private:
  Thread& thread_;
};

}  // namespace heddle::sim::host
