// Small concurrent routines for the suites of every framework.
#pragma once

#include <pthread.h>

inline void in_two_threads(void* (*function)(void*), void* argument) {
  pthread_t other{};
  pthread_create(&other, nullptr, function, argument);
  function(argument);
  pthread_join(other, nullptr);
}

// Gives 2 in the ordinary schedule and 1 in some others, with no race.
inline int count_carelessly() {
  int count = 0;
  in_two_threads(
      [](void* argument) -> void* {
        auto* shared = static_cast<int*>(argument);
        __atomic_store_n(shared, __atomic_load_n(shared, __ATOMIC_SEQ_CST) + 1, __ATOMIC_SEQ_CST);
        return nullptr;
      },
      &count);
  return count;
}

inline void race() {
  int count = 0;
  in_two_threads(
      [](void* argument) -> void* {
        ++*static_cast<int*>(argument);
        return nullptr;
      },
      &count);
}
