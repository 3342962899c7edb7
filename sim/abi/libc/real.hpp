// The C library's own definitions of the functions that we replace.
#pragma once

#include <dlfcn.h>

#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::libc {

inline void* next_definition(const char* name) {
  const SimulatorScope simulator;
  return dlsym(RTLD_NEXT, name);
}

}  // namespace heddle::sim::libc

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a function's name.

// The C library's `function`. Its address is a fact of the process, which outlives worlds. It is
// looked up on first use, with no static guard: __cxa_guard_acquire is one of the replaced
// functions.
#define REAL(function)                                                                 \
  ([] {                                                                                \
    static constinit void* address = nullptr;                                          \
    if (address == nullptr) address = ::heddle::sim::libc::next_definition(#function); \
    return reinterpret_cast<decltype(&function)>(address);                             \
  }())

// Opens a replacement: the simulator's own calls go to the C library, and the program's go on.
#define SIMULATE(function, ...)                                              \
  if (::heddle::sim::inside_simulator()) return REAL(function)(__VA_ARGS__); \
  const ::heddle::sim::SimulatorScope simulator

// NOLINTEND(bugprone-macro-parentheses)

#define CALLER reinterpret_cast<::heddle::sim::Address>(__builtin_return_address(0))
