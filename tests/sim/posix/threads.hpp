// Threads for scenarios, without <thread>, which is slow to compile.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "tests/support/scenario.hpp"

// `body` must capture nothing.
template <typename Body>
pthread_t start(Body /*body*/, const pthread_attr_t* attributes = nullptr) {
  const auto run = [](void*) -> void* { return Body()(), nullptr; };
  pthread_t thread;
  REQUIRE(pthread_create(&thread, attributes, run, nullptr) == 0);
  return thread;
}

inline void join(pthread_t thread) {
  REQUIRE(pthread_join(thread, nullptr) == 0);
}

inline void raise_flag(int& flag) {
  __atomic_store_n(&flag, 1, __ATOMIC_SEQ_CST);
}

inline void await_flag(const int& flag) {
  while (__atomic_load_n(&flag, __ATOMIC_SEQ_CST) == 0) sched_yield();
}

inline timespec in_one_second(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  ++time.tv_sec;
  return time;
}
