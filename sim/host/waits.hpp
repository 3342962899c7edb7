// Condition variables, futexes, semaphores and barriers. These return 0 or an error number.
// It is a finding to destroy one for which a thread waits, and to use one that has been destroyed.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <cstdint>

#include "sim/host/clocks.hpp"

namespace heddle::sim::host {

// `clock` is that of pthread_cond_timedwait's deadlines.
void initialize(pthread_cond_t& condition, clockid_t clock);
clockid_t clock_of(pthread_cond_t& condition);
// Whether it wakes spuriously is a choice.
int wait(pthread_cond_t& condition, pthread_mutex_t& mutex, Time deadline);
void notify(pthread_cond_t& condition, bool all);
void destroy(pthread_cond_t& condition);

// `bitset` is that of FUTEX_WAIT_BITSET.
int futex_wait(const uint32_t* word, uint32_t expected, uint32_t bitset, Time deadline);
// Returns how many it woke.
int futex_wake(const uint32_t* word, int count, uint32_t bitset);

void initialize(sem_t& semaphore, unsigned value);
int wait(sem_t& semaphore, Time deadline);
int post(sem_t& semaphore);
int value_of(sem_t& semaphore);
void destroy(sem_t& semaphore);

void initialize(pthread_barrier_t& barrier, unsigned parties);
// True for one thread of each round.
bool wait(pthread_barrier_t& barrier);
void destroy(pthread_barrier_t& barrier);

}  // namespace heddle::sim::host
