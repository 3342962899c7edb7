// Mutexes, spin locks, reader-writer locks and one-time initialisation.
#include "sim/host/locks.hpp"

#include <cstdio>

#include "sim/abi/libc/real.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/once.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

namespace {

int busy_if_late(int error) {
  return error == ETIMEDOUT ? EBUSY : error;
}

pthread_mutex_t& mutex_for_stream(FILE* stream) {
  pthread_mutex_t& mutex = host::mutex_beside(stream);
  mutex.__data.__kind = PTHREAD_MUTEX_RECURSIVE;
  return mutex;
}

int timed_lock(pthread_rwlock_t* lock, bool shared, clockid_t clock, const timespec* time) {
  const SimulatorScope simulator;
  if (!host::is_valid(*time)) return EINVAL;
  return host::lock(*lock, shared, host::deadline_at(clock, *time));
}

}  // namespace

HEDDLE_EXPORT int pthread_mutex_init(pthread_mutex_t* mutex,
                                     const pthread_mutexattr_t* attributes) noexcept {
  SIMULATE(pthread_mutex_init, mutex, attributes);
  host::replace_object(mutex);
  *mutex = PTHREAD_MUTEX_INITIALIZER;
  if (attributes == nullptr) return 0;
  int robustness = PTHREAD_MUTEX_STALLED;
  pthread_mutexattr_getrobust(attributes, &robustness);
  if (robustness == PTHREAD_MUTEX_ROBUST) {
    refuse("robust mutexes", "Use an ordinary mutex in the checked build.");
  }
  pthread_mutexattr_gettype(attributes, &mutex->__data.__kind);
  return 0;
}

HEDDLE_EXPORT int pthread_mutex_destroy(pthread_mutex_t* mutex) noexcept {
  SIMULATE(pthread_mutex_destroy, mutex);
  return host::destroy(*mutex);
}

HEDDLE_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  // The simulator needs no locks: it has one real thread, and switches no fiber while it holds one.
  if (inside_simulator()) return 0;
  const SimulatorScope simulator;
  return host::lock(*mutex, kNever);
}

HEDDLE_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  if (inside_simulator()) return 0;
  const SimulatorScope simulator;
  return host::unlock(*mutex);
}

HEDDLE_EXPORT int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  if (inside_simulator()) return 0;
  const SimulatorScope simulator;
  return busy_if_late(host::lock(*mutex, host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                          const timespec* time) noexcept {
  const SimulatorScope simulator;
  return host::is_valid(*time) ? host::lock(*mutex, host::deadline_at(clock, *time)) : EINVAL;
}

HEDDLE_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  host::use_object(lock);
  return host::lock(host::mutex_beside(lock), kNever);
}

HEDDLE_EXPORT int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  host::use_object(lock);
  return busy_if_late(host::lock(host::mutex_beside(lock), host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  host::use_object(lock);
  return host::unlock(host::mutex_beside(lock));
}

HEDDLE_EXPORT void flockfile(FILE* stream) noexcept {
  const SimulatorScope simulator;
  host::lock(mutex_for_stream(stream), kNever);
}

HEDDLE_EXPORT int ftrylockfile(FILE* stream) noexcept {
  const SimulatorScope simulator;
  return host::lock(mutex_for_stream(stream), host::kOnlyTry);
}

HEDDLE_EXPORT void funlockfile(FILE* stream) noexcept {
  const SimulatorScope simulator;
  host::unlock(mutex_for_stream(stream));
}

HEDDLE_EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  SIMULATE(pthread_rwlock_rdlock, lock);
  return host::lock(*lock, true, kNever);
}

HEDDLE_EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  SIMULATE(pthread_rwlock_wrlock, lock);
  return host::lock(*lock, false, kNever);
}

HEDDLE_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  SIMULATE(pthread_rwlock_unlock, lock);
  return host::unlock(*lock);
}

HEDDLE_EXPORT int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
  const SimulatorScope simulator;
  return busy_if_late(host::lock(*lock, true, host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  const SimulatorScope simulator;
  return busy_if_late(host::lock(*lock, false, host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock,
                                             const timespec* time) noexcept {
  return timed_lock(lock, true, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock,
                                             const timespec* time) noexcept {
  return timed_lock(lock, false, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  return timed_lock(lock, true, clock, time);
}

HEDDLE_EXPORT int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  return timed_lock(lock, false, clock, time);
}

HEDDLE_EXPORT int pthread_once(pthread_once_t* flag, void (*function)()) {
  SIMULATE(pthread_once, flag, function);
  constexpr pthread_once_t kDone = 2;  // glibc's value, since glibc may see the same flag.
  const auto address = reinterpret_cast<Address>(flag);
  if (*flag == kDone) {
    scheduler().touch({"initialised", address, false});
    host::synchronize(host::self(), address, true, false, MemoryOrder::kAcquire);
    return 0;
  }
  host::begin_once(address);
  // If the function throws, the next caller tries again.
  struct End {
    Address flag;
    SiteId frame;
    ~End() {
      host::self().frame = frame;
      host::end_once(flag);
    }
  } const end = {address, host::self().frame};
  if (*flag != kDone) {
    host::self().frame = sites().here();  // No probe announces this call.
    const ProgramScope program;
    function();
    *flag = kDone;
  }
  return 0;
}

// The first byte of a guard says that its object has been built. Compilers declare these
// three for themselves, each in its own way, so ours get their names only in the object file.
HEDDLE_EXPORT int acquire_guard(volatile char* guard) asm("__cxa_guard_acquire");
HEDDLE_EXPORT void abort_guard(volatile char* guard) asm("__cxa_guard_abort");
HEDDLE_EXPORT void release_guard(volatile char* guard) asm("__cxa_guard_release");

int acquire_guard(volatile char* guard) {
  if (inside_simulator()) return *guard == 0;
  const SimulatorScope simulator;
  host::begin_once(reinterpret_cast<Address>(guard));
  if (*guard == 0) return 1;
  host::end_once(reinterpret_cast<Address>(guard));
  return 0;
}

void abort_guard(volatile char* guard) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::end_once(reinterpret_cast<Address>(guard));
}

void release_guard(volatile char* guard) {
  *guard = 1;
  abort_guard(guard);
}
