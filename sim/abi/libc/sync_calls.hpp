// What the calls on locks, condition variables, semaphores and barriers have in common.
#pragma once

#include <ctime>

#include "sim/host/clocks.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::libc {

// glibc waits on these two clocks only.
inline bool is_deadline(clockid_t clock, const timespec& time) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && host::is_valid(time);
}

// Making or destroying an object counts as a write, unless the caller has no probes: the last owner
// of an object is usually found with an atomic counter, which we could not see.
inline void declare_replacement(const volatile void* object, Address caller) {
  if (host::is_race_checked(caller)) host::replace_object(object);
}

}  // namespace heddle::sim::libc
