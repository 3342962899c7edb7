#include "sim/host/mutex.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "sim/host/sync_object.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::host {
namespace {

struct HeldRobustMutex {
  Mutex* mutex;
  const volatile void* object;
};

struct MutexUse {
  bool can_try_locks = true;
  std::vector<HeldRobustMutex> held_robust;
};

void set_free(Mutex& mutex) {
  mutex.owner = nullptr;
  self().release(mutex.released);
  mutex.queue.set_available(true);
}

void report_unlock_by_other(const Mutex& mutex, const volatile void* object) {
  if (mutex.owner == nullptr) {
    report_bad_unlock(Cause::kMutexNotLocked, "A mutex was unlocked while it was not locked.",
                      object);
  } else {
    report_bad_unlock(
        Cause::kLockNotHeld,
        fmt::format("A mutex that {} holds was unlocked by another thread.", mutex.owner->name()),
        object);
  }
}

bool names_try_lock(const LoadedModule& module) {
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
}

}  // namespace

// Searching takes longer than many an execution, and every twin comes here again.
void look_for_try_locks() {
  auto& known = persistent<std::map<std::string, bool>>(PersistentRoot::kModulesThatTryLocks);
  state<MutexUse>().can_try_locks =
      std::ranges::any_of(loaded_modules(), [&](const LoadedModule& module) {
        if (module.extent == own_module() || module.path.ends_with("/libc.so.6")) return false;
        const PersistentScope scope;
        const auto [entry, is_new] = known.try_emplace(module.path);
        if (is_new) entry->second = names_try_lock(module);
        return entry->second;
      });
}

bool can_try_locks() {
  return state<MutexUse>().can_try_locks;
}

bool wait_until_free(Mutex& mutex, const MutexName& name, std::string_view action, Time deadline) {
  // Reports call this on another thread. It captures two words, so std::function allocates nothing.
  const std::pair<const Thread&, const MutexName&> waiter = {self(), name};
  const auto explain = [&mutex, &waiter]() -> Wait {
    const auto& [thread, wanted] = waiter;
    if (mutex.owner == nullptr) return fmt::format("for {}", wanted.phrase);
    return {fmt::format("for {} {}", wanted.phrase, held_by(*mutex.owner, thread)),
            {mutex.owner->id()}};
  };
  const LockWait wait(mutex.owner, deadline);
  return mutex.queue.wait(step_on(action, name.object), false, mutex.owner == nullptr, explain,
                          deadline);
}

int take_mutex(Mutex& mutex, const MutexName& name, Time deadline) {
  if (deadline != kNever) state<MutexUse>().can_try_locks = true;
  Thread& thread = self();
  if (mutex.owner == &thread) {
    if (name.attributes.recursive) {
      ++mutex.depth;
      return 0;
    }
    if (name.attributes.checks_errors && deadline != kOnlyTry) return EDEADLK;
  }
  if (!wait_until_free(mutex, name, deadline == kOnlyTry ? "try to lock" : "lock", deadline)) {
    return ETIMEDOUT;
  }
  thread.acquire(mutex.released);
  if (mutex.health == Mutex::Health::kNotRecoverable) {
    scheduler().touch(step_on("unlock", name.object, Step::Role::kReleases));
    return ENOTRECOVERABLE;
  }
  scheduler().touch(step_on("lock", name.object, Step::Role::kAcquires));
  mutex.owner = &thread;
  mutex.depth = 1;
  mutex.queue.set_available(false);
  thread.guarded_locals.on_lock();
  if (name.attributes.robust) state<MutexUse>().held_robust.push_back({&mutex, name.object});
  return mutex.health == Mutex::Health::kOwnerDied ? EOWNERDEAD : 0;
}

int release_mutex(Mutex& mutex, const MutexName& name) {
  Thread& thread = self();
  const MutexAttributes attributes = name.attributes;
  if (mutex.owner != &thread) {
    if (attributes.recursive || attributes.checks_errors || attributes.robust) return EPERM;
    report_unlock_by_other(mutex, name.object);
    mutex.depth = 1;  // glibc lets it happen.
  }
  if (--mutex.depth > 0) return 0;
  if (attributes.robust) {
    std::erase_if(state<MutexUse>().held_robust,
                  [&](const HeldRobustMutex& held) { return held.mutex == &mutex; });
    if (mutex.health == Mutex::Health::kOwnerDied) mutex.health = Mutex::Health::kNotRecoverable;
  }
  thread.guarded_locals.on_unlock();
  set_free(mutex);
  return 0;
}

int unlock_mutex(Mutex& mutex, const MutexName& name) {
  const Step step = step_on("unlock", name.object, Step::Role::kReleases);
  if (!can_try_locks()) {
    scheduler().touch(step);
    return release_mutex(mutex, name);
  }
  scheduler().point(step);
  const int error = release_mutex(mutex, name);
  after_unlock();
  return error;
}

void abandon_robust_mutexes() {
  std::erase_if(state<MutexUse>().held_robust, [](const HeldRobustMutex& held) {
    if (held.mutex->owner != &self()) return false;
    scheduler().touch(step_on("unlock", held.object, Step::Role::kReleases));
    held.mutex->health = Mutex::Health::kOwnerDied;
    set_free(*held.mutex);
    return true;
  });
}

void after_unlock() {
  if (!scheduler().sees_host_atomics()) scheduler().point({Step::kAfterUnlocking, Step::kPrivate});
}

std::string held_by(const Thread& holder, const Thread& waiter) {
  if (&holder == &waiter) return "that it holds itself";
  return fmt::format("that {} {}", holder.name(), holder.finished() ? "never unlocked" : "holds");
}

int report_bad_unlock(Cause cause, std::string message, const volatile void* lock) {
  report({cause,
          std::move(message),
          {party(self(), Role::kActs, "unlocks it", sites().here())},
          {Object::Type::kHandle, reinterpret_cast<Address>(lock)}});
  return EPERM;
}

}  // namespace heddle::sim::host
