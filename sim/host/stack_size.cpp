#include "sim/host/stack_size.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>

#include "sim/base/unlimited_stack.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::host::stack_size {
namespace {

struct StackLimit {
  std::optional<rlimit> set_by_program;
};

// OpenMP's form: a number and perhaps B, K, M or G, where K is the default. Zero if it is neither.
uint64_t size_in_variable(const char* name) {
  const char* text = getenv(name);
  if (text == nullptr) return 0;
  char* unit = nullptr;
  const uint64_t count = std::min<uint64_t>(std::strtoull(text, &unit, 10), stacks::kMaxBytes);
  while (*unit == ' ') ++unit;
  const size_t power = *unit == 0 ? 1 : std::string_view("BKMG").find(char(std::toupper(*unit)));
  return power != std::string_view::npos ? count << (10 * power) : 0;
}

}  // namespace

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
  return std::min<uint64_t>(limit().rlim_cur, stacks::kMaxBytes);
}

uint64_t of_new_threads() {
  pthread_attr_t unset;
  pthread_attr_init(&unset);
  size_t bytes = 0;
  pthread_attr_getstacksize(&unset, &bytes);
  return std::min(bytes, stacks::kMaxBytes);
}

uint64_t of_openmp_threads() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE"}) {
    if (const uint64_t bytes = size_in_variable(name); bytes != 0) return bytes;
  }
  return of_new_threads();
}

rlimit limit() {
  rlimit real = {};
  getrlimit(RLIMIT_STACK, &real);
  return state<StackLimit>().set_by_program.value_or(real);
}

int set_limit(const rlimit& wanted) {
  if (wanted.rlim_cur > wanted.rlim_max) return EINVAL;
  if (wanted.rlim_max > limit().rlim_max && geteuid() != 0) return EPERM;
  state<StackLimit>().set_by_program = wanted;
  grow_main_stack(of_main_thread());
  return 0;
}

}  // namespace heddle::sim::host::stack_size
