// How a worker starts under `ulimit -s unlimited`.
//
// With that limit Linux lays a new process out differently, and puts its libraries in the middle of
// the simulator's address map. So `heddle` starts the worker under a finite limit that nobody would
// choose, and the worker lifts it again before the program runs.
#pragma once

#include <sys/resource.h>

namespace heddle::sim {

inline constexpr rlim_t kHiddenUnlimitedStack = (64 << 20) + 1;

// Says whether the soft limit was `from`.
inline bool replace_stack_limit(rlim_t from, rlim_t to) {
  rlimit limit = {};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur != from) return false;
  limit.rlim_cur = to;
  return setrlimit(RLIMIT_STACK, &limit) == 0;
}

inline void hide_unlimited_stack() {
  replace_stack_limit(RLIM_INFINITY, kHiddenUnlimitedStack);
}

// Says whether it had been hidden.
inline bool restore_unlimited_stack() {
  return replace_stack_limit(kHiddenUnlimitedStack, RLIM_INFINITY);
}

}  // namespace heddle::sim
