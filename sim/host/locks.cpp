#include "sim/host/locks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sim/host/lock_queue.hpp"
#include "sim/host/sync_object.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::host {
namespace {

struct Mutex {
  Thread* owner = nullptr;
  uint32_t depth = 0;  // Above 1 only in a recursive mutex.
  order::VectorClock released;
  LockQueue queue;

  bool has_waiters() const { return !queue.empty(); }
};

struct SharedLock {
  Thread* writer = nullptr;
  std::vector<Thread*> readers;
  order::VectorClock written;  // Released by writers, and acquired by all.
  order::VectorClock read;     // Released by readers, and acquired by writers.
  LockQueue queue;

  bool has_waiters() const { return !queue.empty(); }
  bool is_free() const { return writer == nullptr && readers.empty(); }
  void update() { queue.set_available(is_free(), writer == nullptr); }
};

struct Locks {
  AddressTable<Mutex> mutexes;
  AddressTable<SharedLock> shared_locks;
  AddressTable<pthread_mutex_t> side_mutexes;  // See mutex_beside.
  bool can_try_locks = true;                   // See look_for_try_locks.
};

Mutex& model_of(Locks& locks, pthread_mutex_t& mutex) {
  return host::model_of(locks.mutexes, &mutex, &mutex.__data.__nusers);
}

SharedLock& model_of(Locks& locks, pthread_rwlock_t& lock) {
  return host::model_of(locks.shared_locks, &lock, &lock.__data.__pad3);
}

int type_of(const pthread_mutex_t& mutex) {
  return mutex.__data.__kind & 3;  // The higher bits are priority and sharing flags.
}

std::string held_by(const Thread& holder, const Thread& waiter) {
  if (&holder == &waiter) return "that it holds itself";
  return fmt::format("that {} {}", holder.name(), holder.finished() ? "never unlocked" : "holds");
}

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

int report_bad_unlock(Cause cause, std::string message, const void* lock) {
  report({cause,
          std::move(message),
          {party(self(), Role::kActs, "unlocks it", sites().here())},
          {Object::Type::kHandle, reinterpret_cast<Address>(lock)}});
  return EPERM;
}

int release_mutex(Mutex& held, pthread_mutex_t& mutex) {
  Thread& thread = self();
  if (held.owner != &thread) {
    if (type_of(mutex) == PTHREAD_MUTEX_RECURSIVE || type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) {
      return EPERM;
    }
    if (held.owner == nullptr) {
      report_bad_unlock(Cause::kMutexNotLocked, "A mutex was unlocked while it was not locked.",
                        &mutex);
    } else {
      report_bad_unlock(
          Cause::kLockNotHeld,
          fmt::format("A mutex that {} holds was unlocked by another thread.", held.owner->name()),
          &mutex);
    }
    held.depth = 1;  // glibc lets it happen.
  }
  if (--held.depth > 0) return 0;
  held.owner = nullptr;
  thread.guarded_locals.on_unlock();
  thread.release(held.released);
  held.queue.set_available(true);
  return 0;
}

// Without probes nothing else separates a critical section from the plain accesses after it.
void after_unlock() {
  if (!scheduler().sees_host_atomics()) scheduler().point({Step::kAfterUnlocking, Step::kPrivate});
}

}  // namespace

void look_for_try_locks() {
  state<Locks>().can_try_locks =
      std::ranges::any_of(loaded_modules(), [](const LoadedModule& module) {
        if (module.extent == own_module() || module.path.ends_with("/libc.so.6")) return false;
        constexpr std::array kCalls = {"pthread_mutex_trylock",
                                       "pthread_mutex_timedlock",
                                       "pthread_mutex_clocklock",
                                       "pthread_spin_trylock",
                                       "mtx_trylock",
                                       "mtx_timedlock",
                                       "ftrylockfile",
                                       "omp_test_lock"};
        return std::ranges::any_of(kCalls, [&](std::string_view call) {
          return memmem(module.symbol_names.data(), module.symbol_names.size(), call.data(),
                        call.size()) != nullptr;
        });
      });
}

pthread_mutex_t& mutex_beside(const volatile void* object) {
  return state<Locks>().side_mutexes[reinterpret_cast<Address>(object)];
}

int lock(pthread_mutex_t& mutex, Time deadline) {
  Locks& locks = state<Locks>();
  if (deadline != kNever) locks.can_try_locks = true;
  Mutex& wanted = model_of(locks, mutex);
  Thread& thread = self();
  if (wanted.owner == &thread) {
    if (type_of(mutex) == PTHREAD_MUTEX_RECURSIVE) {
      ++wanted.depth;
      return 0;
    }
    if (type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && deadline != kOnlyTry) return EDEADLK;
  }
  const auto explain = [&]() -> Wait {
    if (wanted.owner == nullptr) return "for a mutex";
    return {"for a mutex " + held_by(*wanted.owner, thread), {wanted.owner->id()}};
  };
  const LockWait wait(wanted.owner, deadline);
  if (!wanted.queue.wait(step_on(deadline == kOnlyTry ? "try to lock" : "lock", &mutex), false,
                         wanted.owner == nullptr, explain, deadline)) {
    return ETIMEDOUT;
  }
  scheduler().touch(step_on("lock", &mutex, Step::Role::kAcquires));
  wanted.owner = &thread;
  wanted.depth = 1;
  wanted.queue.set_available(false);
  thread.acquire(wanted.released);
  thread.guarded_locals.on_lock();
  return 0;
}

int unlock(pthread_mutex_t& mutex) {
  Locks& locks = state<Locks>();
  if (!locks.can_try_locks) return unlock_in_this_step(mutex);
  scheduler().point(step_on("unlock", &mutex, Step::Role::kReleases));
  const int error = release_mutex(model_of(locks, mutex), mutex);
  after_unlock();
  return error;
}

int unlock_in_this_step(pthread_mutex_t& mutex) {
  scheduler().touch(step_on("unlock", &mutex, Step::Role::kReleases));
  return release_mutex(model_of(state<Locks>(), mutex), mutex);
}

int destroy(pthread_mutex_t& mutex) {
  if (model_of(state<Locks>(), mutex).owner != nullptr) return EBUSY;
  replace_object(&mutex);
  return 0;
}

int lock(pthread_rwlock_t& lock, bool shared, Time deadline) {
  SharedLock& wanted = model_of(state<Locks>(), lock);
  Thread& thread = self();
  if (wanted.writer == &thread && deadline != kOnlyTry) return EDEADLK;
  const auto explain = [&]() -> Wait {
    if (wanted.writer != nullptr) {
      return {"for a shared mutex " + held_by(*wanted.writer, thread), {wanted.writer->id()}};
    }
    if (wanted.readers.empty()) return "for a shared mutex";
    Wait wait =
        fmt::format("for a shared mutex {} for reading", held_by(*wanted.readers[0], thread));
    for (const Thread* reader : wanted.readers) {
      if (std::ranges::count(wait.awaited, reader->id()) == 0) wait.awaited.push_back(reader->id());
    }
    return wait;
  };
  const LockWait wait(wanted.writer, deadline);
  if (!wanted.queue.wait(step_on(shared ? "lock for reading" : "lock for writing", &lock), shared,
                         shared ? wanted.writer == nullptr : wanted.is_free(), explain, deadline)) {
    return ETIMEDOUT;
  }
  thread.acquire(wanted.written);
  if (shared) {
    wanted.readers.push_back(&thread);
  } else {
    wanted.writer = &thread;
    thread.acquire(wanted.read);
    thread.guarded_locals.on_lock();
  }
  wanted.update();
  return 0;
}

int unlock(pthread_rwlock_t& lock) {
  scheduler().point(step_on("unlock", &lock, Step::Role::kReleases));
  SharedLock& held = model_of(state<Locks>(), lock);
  if (held.writer == &self()) {
    held.writer = nullptr;
    self().guarded_locals.on_unlock();
    self().release(held.written);
  } else if (const auto reader = std::ranges::find(held.readers, &self());
             reader != held.readers.end()) {
    held.readers.erase(reader);
    self().release(held.read);
  } else {
    return report_bad_unlock(Cause::kLockNotHeld,
                             "A shared mutex was unlocked by a thread that does not hold it.",
                             &lock);
  }
  held.update();
  after_unlock();
  return 0;
}

}  // namespace heddle::sim::host
