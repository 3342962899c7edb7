// Mutexes and reader-writer locks. Like pthreads, these return 0 or an error number.
// With the deadline kOnlyTry, a lock that is held gives ETIMEDOUT as with any other.
#pragma once

#include <pthread.h>

#include "sim/host/clocks.hpp"

namespace heddle::sim::host {

// Looks at what the loaded modules import. If none can try a mutex, nobody can tell just when one
// is unlocked, and with probes an unlock then needs no scheduling point.
void look_for_try_locks();

// A mutex that stands for a lock with no room for the model's mark: a spin lock, the lock of a
// FILE, or one of OpenMP's.
pthread_mutex_t& mutex_beside(const volatile void* object);

int lock(pthread_mutex_t& mutex, Time deadline);
int unlock(pthread_mutex_t& mutex);
// Unlocks with no scheduling point, for a condition variable's wait, which has its own.
int unlock_in_this_step(pthread_mutex_t& mutex);
int destroy(pthread_mutex_t& mutex);

// Readers never wait for a writer that only waits, as in glibc.
int lock(pthread_rwlock_t& lock, bool shared, Time deadline);
int unlock(pthread_rwlock_t& lock);

}  // namespace heddle::sim::host
