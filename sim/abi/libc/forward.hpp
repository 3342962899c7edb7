// Replacements that treat their arguments as plain words.
//
// On x86-64 the first six integer and pointer arguments of any function, variadic or not, travel in
// the same registers. So one definition serves for a whole table of functions.
#pragma once

#include <array>

#include "sim/abi/export.hpp"

namespace heddle::sim::libc {

using Words = std::array<long, 6>;

// Calls the C library's function of that name. `address` remembers where it is, which is a fact
// of the process that outlives worlds.
long call_real(const char* name, void*& address, const Words& words);

}  // namespace heddle::sim::libc

// Defines `name` as `body`, which may change `words` and may call `real()`.
#define FORWARD(name, body)                                                                  \
  HEDDLE_EXPORT long heddle_##name(long, long, long, long, long, long) asm(#name);           \
  long heddle_##name(long a, long b, long c, long d, long e, long f) {                       \
    static constinit void* address = nullptr;                                                \
    ::heddle::sim::libc::Words words = {a, b, c, d, e, f};                                   \
    const auto real = [&] { return ::heddle::sim::libc::call_real(#name, address, words); }; \
    if (::heddle::sim::inside_simulator()) return real();                                    \
    body;                                                                                    \
  }
