// Mutexes, spin locks and reader-writer locks. Like pthreads, these return 0 or an error number.
// With the deadline kOnlyTry, a lock that is held gives ETIMEDOUT as with any other.
// It is a finding to destroy one that is in use, and to use one that has been destroyed.
#pragma once

#include <pthread.h>

#include "sim/host/clocks.hpp"

namespace heddle::sim::host {

// Looks at what the loaded modules import. If none can try a mutex, nobody can tell just when one
// is unlocked, and with probes an unlock then needs no scheduling point.
void look_for_try_locks();

// An adaptive mutex has none of these: it only spins for a while before it waits.
struct MutexAttributes {
  bool recursive = false;
  bool checks_errors = false;
  bool robust = false;
};

void initialize(pthread_mutex_t& mutex, MutexAttributes attributes);
int lock(pthread_mutex_t& mutex, Time deadline);
int unlock(pthread_mutex_t& mutex);
// Unlocks with no scheduling point, for a condition variable's wait, which has its own.
int unlock_in_this_step(pthread_mutex_t& mutex);
int destroy(pthread_mutex_t& mutex);

// For a thread that ends. Whoever next locks a robust mutex that it holds gets EOWNERDEAD.
void abandon_robust_mutexes();
int make_consistent(pthread_mutex_t& mutex);

void initialize(pthread_spinlock_t& lock);
int lock(pthread_spinlock_t& lock, Time deadline);
int unlock(pthread_spinlock_t& lock);
void destroy(pthread_spinlock_t& lock);

// A lock that is known only by an address, such as one of OpenMP's.
int lock_named(const void* name, Time deadline);
int unlock_named(const void* name);

// Whether a new reader passes a writer that is waiting, or waits behind it.
enum class Preference : uint8_t { kReaders, kWriters };

void initialize(pthread_rwlock_t& lock, Preference preference);
int lock(pthread_rwlock_t& lock, bool shared, Time deadline);
int unlock(pthread_rwlock_t& lock);
void destroy(pthread_rwlock_t& lock);

}  // namespace heddle::sim::host
