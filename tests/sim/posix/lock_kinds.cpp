// The kinds of lock that glibc has, and the attributes of condition variables.
#include <threads.h>

#define SCENARIO_MAIN
#include "tests/sim/posix/threads.hpp"

static pthread_mutex_t mutex;
static pthread_rwlock_t shared;
static int guarded;
static int flag;

static void make_mutex(int type, int robustness = PTHREAD_MUTEX_STALLED,
                       int protocol = PTHREAD_PRIO_NONE) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutexattr_setprotocol(&attributes, protocol);
  REQUIRE(pthread_mutex_init(&mutex, &attributes) == 0);
}

static void make_shared_lock(int kind) {
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setkind_np(&attributes, kind);
  REQUIRE(pthread_rwlock_init(&shared, &attributes) == 0);
}

static void expect_second_lock(int error) {
  REQUIRE(pthread_mutex_lock(&mutex) == 0);
  const timespec past = {};
  REQUIRE(pthread_mutex_timedlock(&mutex, &past) == error);
  if (error == 0) REQUIRE(pthread_mutex_unlock(&mutex) == 0);
  REQUIRE(pthread_mutex_unlock(&mutex) == 0);
  REQUIRE(pthread_mutex_destroy(&mutex) == 0);
}

CORRECT(every_type_of_mutex, "") {
  make_mutex(PTHREAD_MUTEX_RECURSIVE);
  expect_second_lock(0);
  make_mutex(PTHREAD_MUTEX_ERRORCHECK);
  expect_second_lock(EDEADLK);
  make_mutex(PTHREAD_MUTEX_ADAPTIVE_NP);
  expect_second_lock(ETIMEDOUT);
  make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_INHERIT);
  expect_second_lock(0);
  mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  expect_second_lock(0);
  mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  expect_second_lock(EDEADLK);
  mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  expect_second_lock(ETIMEDOUT);
  mutex = PTHREAD_MUTEX_INITIALIZER;
  expect_second_lock(ETIMEDOUT);

  mtx_t c11_mutex;
  mtx_init(&c11_mutex, mtx_timed | mtx_recursive);
  REQUIRE(mtx_lock(&c11_mutex) == thrd_success && mtx_trylock(&c11_mutex) == thrd_success);
}

BUGGY(a_priority_ceiling, "not-modelled", "priority ceiling") {
  make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED,
             bug ? PTHREAD_PRIO_PROTECT : PTHREAD_PRIO_INHERIT);
}

static void die_holding_the_mutex() {
  pthread_mutex_lock(&mutex);
  guarded = 1;
  raise_flag(flag);
}

BUGGY(owner_of_mutex_dies, "deadlock", "never unlocked") {
  make_mutex(PTHREAD_MUTEX_NORMAL, bug ? PTHREAD_MUTEX_STALLED : PTHREAD_MUTEX_ROBUST);
  const pthread_t owner = start([] { die_holding_the_mutex(); });
  await_flag(flag);
  REQUIRE(pthread_mutex_lock(&mutex) == EOWNERDEAD && guarded == 1);
  REQUIRE(pthread_mutex_consistent(&mutex) == 0);
  REQUIRE(pthread_mutex_consistent(&mutex) == EINVAL);
  REQUIRE(pthread_mutex_unlock(&mutex) == 0);
  REQUIRE(pthread_mutex_unlock(&mutex) == EPERM);
  REQUIRE(pthread_mutex_lock(&mutex) == 0);
  join(owner);
}

CORRECT(robust_mutex_left_inconsistent, "") {
  make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
  join(start([] { die_holding_the_mutex(); }));
  REQUIRE(pthread_mutex_trylock(&mutex) == EOWNERDEAD);
  const pthread_t waiter = start([] { REQUIRE(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE); });
  pthread_mutex_unlock(&mutex);
  join(waiter);
  REQUIRE(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
  REQUIRE(pthread_mutex_destroy(&mutex) == 0);
}

static void read_twice_beside_a_writer() {
  const pthread_t writer = start([] {
    pthread_rwlock_wrlock(&shared);
    ++guarded;
    pthread_rwlock_unlock(&shared);
  });
  for (int depth = 0; depth < 2; ++depth) pthread_rwlock_rdlock(&shared);
  opaque(guarded);
  for (int depth = 0; depth < 2; ++depth) pthread_rwlock_unlock(&shared);
  join(writer);
}

// glibc treats PTHREAD_RWLOCK_PREFER_WRITER_NP like the default.
BUGGY(second_read_behind_a_writer, "deadlock", "prefers writers, behind thread 1") {
  make_shared_lock(bug ? PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP
                       : PTHREAD_RWLOCK_PREFER_WRITER_NP);
  read_twice_beside_a_writer();
}

BUGGY(second_read_of_a_static_lock, "deadlock", "prefers writers", "--strategy dpor") {
  if (bug) shared = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  read_twice_beside_a_writer();
}

CORRECT(writer_that_gives_up_lets_readers_in, "") {
  make_shared_lock(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_rdlock(&shared);
  const pthread_t writer = start([] {
    REQUIRE(pthread_rwlock_trywrlock(&shared) == EBUSY);
    const timespec deadline = in_one_second(CLOCK_REALTIME);
    REQUIRE(pthread_rwlock_timedwrlock(&shared, &deadline) == ETIMEDOUT);
  });
  REQUIRE(pthread_rwlock_rdlock(&shared) == 0);
  join(writer);
}

CORRECT(timed_waits_follow_the_chosen_clock, "") {
  const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME};
  pthread_mutex_lock(&mutex);
  for (const clockid_t clock : clocks) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_t never;
    pthread_cond_init(&never, &attributes);
    const timespec deadline = in_one_second(clock);
    while (pthread_cond_timedwait(&never, &mutex, &deadline) != ETIMEDOUT) {
    }
    const time_t lateness = in_one_second(clock).tv_sec - 1 - deadline.tv_sec;
    REQUIRE(lateness >= 0 && lateness < 1'000'000);
    REQUIRE(pthread_cond_clockwait(&never, &mutex, CLOCK_BOOTTIME, &deadline) == EINVAL);
    pthread_cond_destroy(&never);
  }
}
