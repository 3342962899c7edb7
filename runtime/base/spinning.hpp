// For a mutex that a pushing thread and a worker both take for every operation.
#pragma once

#include <pthread.h>

#include <mutex>

namespace heddle::runtime {

// Makes a new mutex spin a little before it sleeps. It is held for tens of nanoseconds, and a sleep
// with its wake-up costs more than a kernel launch.
inline void spin_before_sleeping(std::mutex& mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
  pthread_mutex_init(mutex.native_handle(), &attributes);
  pthread_mutexattr_destroy(&attributes);
}

}  // namespace heddle::runtime
