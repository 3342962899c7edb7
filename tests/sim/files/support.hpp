// What the scenarios of this folder share.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include "tests/support/scenario.hpp"

// Runs `first` on a new thread and `second` on this one, and waits for both.
template <typename First, typename Second>
void together(First first, Second second) {
  const auto start = [](void* body) -> void* {
    (*static_cast<First*>(body))();
    return nullptr;
  };
  pthread_t thread = {};
  REQUIRE(pthread_create(&thread, nullptr, start, &first) == 0);
  second();
  REQUIRE(pthread_join(thread, nullptr) == 0);
}

inline char next_byte(int descriptor) {
  char byte = 0;
  REQUIRE(read(descriptor, &byte, opaque(1)) == 1);
  return byte;
}

inline void put_byte(int descriptor, char byte = 'x') {
  REQUIRE(write(descriptor, &byte, 1) == 1);
}
