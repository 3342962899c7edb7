// Replacements that treat their arguments as plain words.
//
// On x86-64 the first six integer and pointer arguments of any function, variadic or not, travel in
// the same registers. So one definition serves for a whole table of functions.
#pragma once

#include <array>

#include "sim/abi/libc/real.hpp"

namespace heddle::sim::libc {

using Words = std::array<long, 6>;

inline long call_with(void* function, const Words& words) {
  return reinterpret_cast<long (*)(...)>(function)(words[0], words[1], words[2], words[3], words[4],
                                                   words[5]);
}

}  // namespace heddle::sim::libc

// Defines `name` as the statements that follow it, which may change `words` and may call `real()`.
#define FORWARD(name, ...)                                                                       \
  HEDDLE_EXPORT long heddle_##name(long, long, long, long, long, long) asm(#name);               \
  long heddle_##name(long a, long b, long c, long d, long e, long f) {                           \
    ::heddle::sim::libc::Words words = {a, b, c, d, e, f};                                       \
    const auto real = [&] {                                                                      \
      return ::heddle::sim::libc::call_with(::heddle::sim::libc::real_function<#name>(), words); \
    };                                                                                           \
    if (::heddle::sim::inside_simulator()) return real();                                        \
    __VA_ARGS__;                                                                                 \
  }
