// Mutexes, spin locks, reader-writer locks and one-time initialisation.
#include "sim/host/locks.hpp"

#include "sim/abi/libc/real.hpp"
#include "sim/abi/libc/sync_calls.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/once.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

namespace {

int busy_if_late(int error) {
  return error == ETIMEDOUT ? EBUSY : error;
}

host::MutexAttributes read_attributes(const pthread_mutexattr_t& attributes) {
  int type = 0;
  int robustness = 0;
  int protocol = 0;
  pthread_mutexattr_gettype(&attributes, &type);
  pthread_mutexattr_getrobust(&attributes, &robustness);
  pthread_mutexattr_getprotocol(&attributes, &protocol);
  // Inheriting a priority only biases a real scheduler, but a ceiling can make a lock fail.
  if (protocol == PTHREAD_PRIO_PROTECT) {
    refuse("a mutex with a priority ceiling (PTHREAD_PRIO_PROTECT)",
           "Use PTHREAD_PRIO_INHERIT, or no protocol, in the checked build.");
  }
  return {.recursive = type == PTHREAD_MUTEX_RECURSIVE,
          .checks_errors = type == PTHREAD_MUTEX_ERRORCHECK,
          .robust = robustness == PTHREAD_MUTEX_ROBUST};
}

int timed_lock(pthread_rwlock_t* lock, bool shared, clockid_t clock, const timespec* time) {
  const SimulatorScope simulator;
  if (!libc::is_deadline(clock, *time)) return EINVAL;
  return host::lock(*lock, shared, host::deadline_at(clock, *time));
}

}  // namespace

HEDDLE_EXPORT int pthread_mutex_init(pthread_mutex_t* mutex,
                                     const pthread_mutexattr_t* attributes) noexcept {
  SIMULATE(pthread_mutex_init, mutex, attributes);
  host::initialize(*mutex,
                   attributes != nullptr ? read_attributes(*attributes) : host::MutexAttributes());
  return 0;
}

HEDDLE_EXPORT int pthread_mutex_consistent(pthread_mutex_t* mutex) noexcept {
  const SimulatorScope simulator;
  return host::make_consistent(*mutex);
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
  if (!libc::is_deadline(clock, *time)) return EINVAL;
  return host::lock(*mutex, host::deadline_at(clock, *time));
}

HEDDLE_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int pthread_spin_init(pthread_spinlock_t* lock, int /*between_processes*/) noexcept {
  const SimulatorScope simulator;
  libc::declare_replacement(lock, CALLER);
  host::initialize(*lock);
  return 0;
}

HEDDLE_EXPORT int pthread_spin_destroy(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  host::destroy(*lock);
  libc::declare_replacement(lock, CALLER);
  return 0;
}

HEDDLE_EXPORT int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  return host::lock(*lock, kNever);
}

HEDDLE_EXPORT int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  return busy_if_late(host::lock(*lock, host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  const SimulatorScope simulator;
  return host::unlock(*lock);
}

HEDDLE_EXPORT int pthread_rwlock_init(pthread_rwlock_t* lock,
                                      const pthread_rwlockattr_t* attributes) noexcept {
  SIMULATE(pthread_rwlock_init, lock, attributes);
  int kind = PTHREAD_RWLOCK_DEFAULT_NP;
  if (attributes != nullptr) pthread_rwlockattr_getkind_np(attributes, &kind);
  libc::declare_replacement(lock, CALLER);
  // With PTHREAD_RWLOCK_PREFER_WRITER_NP, glibc still lets a reader pass a writer that waits.
  host::initialize(*lock, kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP
                              ? host::Preference::kWriters
                              : host::Preference::kReaders);
  return 0;
}

HEDDLE_EXPORT int pthread_rwlock_destroy(pthread_rwlock_t* lock) noexcept {
  SIMULATE(pthread_rwlock_destroy, lock);
  host::destroy(*lock);
  libc::declare_replacement(lock, CALLER);
  return 0;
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
  SIMULATE(pthread_rwlock_tryrdlock, lock);
  return busy_if_late(host::lock(*lock, true, host::kOnlyTry));
}

HEDDLE_EXPORT int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  SIMULATE(pthread_rwlock_trywrlock, lock);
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
