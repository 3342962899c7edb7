#include "sim/process/stack_limit.hpp"

#include <pthread.h>

#include <algorithm>

#include "sim/base/unlimited_stack.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::stack_limit {

void settle() {
  constexpr uint64_t kDefaultIfUnlimited = 2 << 20;  // See pthread_create(3).
  const uint64_t bytes = restore_unlimited_stack() ? kDefaultIfUnlimited : of_new_threads();
  pthread_attr_t defaults;
  pthread_getattr_default_np(&defaults);
  pthread_attr_setstacksize(&defaults, bytes);
  pthread_setattr_default_np(&defaults);
  pthread_attr_destroy(&defaults);
}

uint64_t of_main_thread() {
  rlimit limit = {};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min<uint64_t>(limit.rlim_cur, stacks::kMaxBytes);
}

uint64_t of_new_threads() {
  pthread_attr_t unset;
  pthread_attr_init(&unset);
  size_t bytes = 0;
  pthread_attr_getstacksize(&unset, &bytes);
  return std::min(bytes, stacks::kMaxBytes);
}

}  // namespace heddle::sim::stack_limit
