// The sizes of stacks.
#include <dlfcn.h>
#include <sys/resource.h>

#include "tests/sim/posix/threads.hpp"

constexpr size_t kKiB = 1024;

static size_t kibibytes_to_use;

// Each level takes a little over 1 KiB, and enters the simulator.
[[gnu::noinline]] static int descend(size_t levels) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  char frame[kKiB];
  opaque(frame)[0] = 1;
  if (levels < 4096) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  }
  return levels == 0 ? 0 : descend(levels - 1) + opaque(frame)[0];
}

template <typename Body>
static pthread_t start_with_stack(size_t bytes, Body body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, bytes) == 0);
  return start(body, &attributes);
}

BUGGY(recursion_on_a_small_stack, "crash", "needs more than its 64 KiB") {
  kibibytes_to_use = bug ? 70 : 45;
  join(start_with_stack(64 * kKiB, [] { descend(kibibytes_to_use); }));
}

BUGGY(array_as_large_as_the_stack, "crash", "Stack overflow") {
  join(start_with_stack((bug ? 64 : 72) * kKiB, [] {
    char buffer[64 * kKiB];
    std::snprintf(opaque(buffer), sizeof buffer, "%d", 1);
  }));
}

// Threads of several sizes take turns in one slot of the address map, in any order.
BUGGY(small_stack_after_a_large_one, "crash", "needs more than its 16 KiB") {
  join(start_with_stack(1024 * kKiB, [] { descend(100); }));
  kibibytes_to_use = bug ? 24 : 8;
  const pthread_t other = start_with_stack(16 * kKiB, [] { descend(kibibytes_to_use); });
  join(start_with_stack(256 * kKiB, [] { descend(50); }));
  join(other);
}

CORRECT(thread_sees_the_stack_that_it_asked_for, "") {
  pthread_attr_t asked;
  pthread_attr_init(&asked);
  pthread_attr_setstacksize(&asked, 128 * kKiB);
  pthread_attr_setguardsize(&asked, 16 * kKiB);
  const auto look = [] {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    void* bottom = nullptr;
    size_t bytes = 0;
    size_t guard = 0;
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_getguardsize(&attributes, &guard);
    REQUIRE(bytes == 128 * kKiB && guard == 16 * kKiB);
    REQUIRE(size_t(static_cast<char*>(__builtin_frame_address(0)) - static_cast<char*>(bottom)) <
            bytes);
  };
  join(start(look, &asked));
}

BUGGY(overflow_of_a_given_stack, "crash", "needs more than its 32 KiB") {
  alignas(4096) static char memory[32 * kKiB];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory, sizeof memory);
  kibibytes_to_use = bug ? 40 : 16;
  join(start([] { descend(kibibytes_to_use); }, &attributes));
}

BUGGY(default_size_set_by_the_program, "crash", "needs more than its 128 KiB") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 * kKiB);
  if (bug) pthread_setattr_default_np(&attributes);
  join(start([] { descend(200); }));
}

// Its arguments are the KiB that the main thread uses, those that another does, and perhaps a limit
// in KiB that it sets first.
SCENARIO(deep_threads, "") {
  const auto use = [](const char* kibibytes) {
    opaque(static_cast<volatile char*>(alloca(std::strtoul(kibibytes, nullptr, 10) * kKiB)))[0] = 1;
    sched_yield();
  };
  rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  std::printf("limit %ld\n", static_cast<long>(limit.rlim_cur));
  if (scenario_arguments[2] != nullptr) {
    const rlim_t wanted = std::strtoul(scenario_arguments[2], nullptr, 10) * kKiB;
    REQUIRE(limit.rlim_cur < wanted);  // No earlier execution has changed it.
    limit.rlim_cur = wanted;
    REQUIRE(setrlimit(RLIMIT_STACK, &limit) == 0);
  }
  use(scenario_arguments[0]);
  join(start([] { decltype(use)()(scenario_arguments[1]); }));
}

SCENARIO(deep_openmp_threads, "") {
  const auto body = [](void* /*unused*/) {
    if (gettid() != getpid()) opaque(static_cast<volatile char*>(alloca(20'000 * kKiB)))[0] = 1;
  };
  using Parallel = void(void (*)(void*), void*, unsigned, unsigned);
  reinterpret_cast<Parallel*>(dlsym(RTLD_DEFAULT, "GOMP_parallel"))(body, nullptr, 2, 0);
}
