// Synchronisation objects that are used after their end, or ended while in use.
#include <semaphore.h>

#include <new>

#include "tests/sim/posix/threads.hpp"

static pthread_mutex_t mutex;
static pthread_cond_t condition;
static pthread_rwlock_t shared;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t semaphore;

BUGGY(destroyed_mutex, "api-misuse", "A mutex was used after it had been destroyed") {
  pthread_mutex_destroy(&mutex);
  if (!bug) mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
}

BUGGY(mutex_destroyed_twice, "api-misuse", "destroyed it") {
  pthread_mutex_destroy(&mutex);
  if (!bug) pthread_mutex_init(&mutex, nullptr);
  pthread_mutex_destroy(&mutex);
}

BUGGY(destroyed_condition, "api-misuse", "A condition variable was used after") {
  pthread_cond_destroy(&condition);
  if (!bug) pthread_cond_init(&condition, nullptr);
  pthread_cond_signal(&condition);
}

BUGGY(destroyed_shared_lock, "api-misuse", "A shared mutex was used after") {
  pthread_rwlock_destroy(&shared);
  if (!bug) new (&shared) pthread_rwlock_t();
  pthread_rwlock_rdlock(&shared);
}

BUGGY(destroyed_spin_lock, "api-misuse", "A spin lock was used after") {
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_destroy(&spin);
  if (!bug) pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(&spin);
}

BUGGY(destroyed_semaphore, "api-misuse", "A semaphore was used after") {
  sem_init(&semaphore, 0, 0);
  sem_destroy(&semaphore);
  if (!bug) sem_init(&semaphore, 0, 0);
  sem_post(&semaphore);
}

BUGGY(destroyed_barrier, "api-misuse", "A barrier was used after") {
  pthread_barrier_init(&barrier, nullptr, 1);
  pthread_barrier_destroy(&barrier);
  if (!bug) pthread_barrier_init(&barrier, nullptr, 1);
  pthread_barrier_wait(&barrier);
}

BUGGY(barrier_never_set_up, "api-misuse", "has not set up") {
  if (!bug) pthread_barrier_init(&barrier, nullptr, 1);
  pthread_barrier_wait(&barrier);
}

BUGGY(held_mutex_destroyed, "api-misuse", "destroyed while the main thread holds it") {
  if (!bug) mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  pthread_mutex_lock(&mutex);
  REQUIRE(pthread_mutex_destroy(&mutex) == EBUSY);
}

BUGGY(held_shared_lock_destroyed, "api-misuse", "destroyed while the main thread holds it") {
  pthread_rwlock_rdlock(&shared);
  if (!bug) pthread_rwlock_unlock(&shared);
  pthread_rwlock_destroy(&shared);
}

// The waiter may destroy a semaphore at once, though the poster has not returned.
BUGGY(semaphore_destroyed_under_a_waiter, "api-misuse", "while thread 1 waits for it") {
  sem_init(&semaphore, 0, 0);
  const pthread_t other =
      bug ? start([] { sem_wait(&semaphore); }) : start([] { sem_post(&semaphore); });
  bug ? sleep(10) : sem_wait(&semaphore);
  sem_destroy(&semaphore);
  join(other);
}

// Any thread that has passed a barrier may destroy it, though others have yet to leave.
BUGGY(barrier_destroyed_under_a_waiter, "api-misuse", "while thread 1 waits for it") {
  pthread_barrier_init(&barrier, nullptr, 2);
  const pthread_t other = start([] { pthread_barrier_wait(&barrier); });
  bug ? sleep(10) : pthread_barrier_wait(&barrier);
  pthread_barrier_destroy(&barrier);
  join(other);
}

BUGGY(mutex_never_initialised, "uninitialized", "has not been initialised") {
  static auto* made = static_cast<pthread_mutex_t*>(std::malloc(sizeof(pthread_mutex_t)));
  std::memset(made, 0x55, sizeof(pthread_mutex_t));
  if (!bug) pthread_mutex_init(made, nullptr);
  pthread_mutex_lock(made);
}
