// The C library's own definitions of the functions that we replace.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>

#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::libc {

// The definition that comes after ours in the loader's order, or null.
void* next_definition(const char* name);

// Looks up every function that a replacement may call. A later dlsym would cost each execution
// time, and would free the message that the program's last dlerror returned.
void find_real_functions();

// One entry in the list that `find_real_functions` works through.
struct WantedFunction {
  WantedFunction(const char* name, void** address);

  const char* name;
  void** address;
  const WantedFunction* next;
};

// A string literal as a template argument.
template <size_t kBytes>
struct FunctionName {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr FunctionName(const char (&name)[kBytes]) { std::copy_n(name, kBytes, text); }

  char text[kBytes] = {};
};

// The addresses are facts of the process, which outlive worlds.
template <FunctionName kName>
constinit inline void* real_address = nullptr;
template <FunctionName kName>
inline const WantedFunction kWanted(kName.text, &real_address<kName>);

// The real function of that name. Calls that come before `find_real_functions` look it up here.
template <FunctionName kName, typename Function = void>
Function* real_function() {
  [[maybe_unused]] const void* listed = &kWanted<kName>;
  if (real_address<kName> == nullptr) real_address<kName> = next_definition(kName.text);
  return reinterpret_cast<Function*>(real_address<kName>);
}

}  // namespace heddle::sim::libc

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a function's name.

// The C library's `function`.
#define REAL(function) \
  reinterpret_cast<decltype(&function)>(::heddle::sim::libc::real_function<#function>())

// Opens a replacement: the simulator's own calls go to the C library, and the program's go on.
#define SIMULATE(function, ...)                                              \
  if (::heddle::sim::inside_simulator()) return REAL(function)(__VA_ARGS__); \
  const ::heddle::sim::SimulatorScope simulator

// NOLINTEND(bugprone-macro-parentheses)

#define CALLER reinterpret_cast<::heddle::sim::Address>(__builtin_return_address(0))
