// Many small programs in one executable, each with the verdict that it should get.
//
//   SCENARIO(opposite_locks, "deadlock") { ... }
//
// `program NAME` runs one, and `program --list` prints "NAME EXPECTED" for each. The expectation is
// "pass", or the kind of a finding or obstacle. Exactly one source file defines SCENARIO_MAIN.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Scenario {
  static inline const Scenario* first = nullptr;

  Scenario(const char* name, const char* expected, void (*body)())
      : name(name), expected(expected), body(body), next(first) {
    first = this;
  }

  const char* name;
  const char* expected;
  void (*body)();
  const Scenario* next;
};

inline char** scenario_arguments = nullptr;  // Those after the name.

#define SCENARIO(name, expected)                                \
  static void name();                                           \
  static const Scenario name##_scenario(#name, expected, name); \
  static void name()

#define REQUIRE(condition) \
  ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::abort()))

// Hides a value from the optimiser.
template <typename T>
T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

#ifdef SCENARIO_MAIN
int main(int count, char** arguments) {  // NOLINT(misc-definitions-in-headers)
  if (count < 2) return 2;
  const bool lists = std::strcmp(arguments[1], "--list") == 0;
  scenario_arguments = arguments + 2;
  for (const Scenario* scenario = Scenario::first; scenario != nullptr; scenario = scenario->next) {
    if (lists) std::printf("%s %s\n", scenario->name, scenario->expected);
    if (std::strcmp(arguments[1], scenario->name) != 0) continue;
    scenario->body();
    return 0;
  }
  return lists ? 0 : 2;
}
#endif
