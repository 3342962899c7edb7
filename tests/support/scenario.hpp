// Many small programs in one executable, each with the verdict that it should get. Compiling each
// on its own would take minutes.
//
//   SCENARIO(opposite_locks, "deadlock") { ... }
//
// `program NAME [ARGUMENT...]` runs one scenario, and `program --list` describes them all for
// scenario_driver.hpp. Exactly one source file of the program defines SCENARIO_MAIN.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Scenario {
  static inline const Scenario* first = nullptr;

  Scenario(const char* name, void (*body)(), const char* expected, const char* words = "",
           const char* options = "")
      : name(name), body(body), expected(expected), words(words), options(options), next(first) {
    first = this;
  }

  const char* name;
  void (*body)();
  // "pass", or the kind of a finding or obstacle. Empty for a scenario that a test of its own runs.
  const char* expected;
  const char* words;    // A part of the expected finding's text.
  const char* options;  // Options that `heddle check` needs for this scenario.
  const Scenario* next;
};

inline char** scenario_arguments = nullptr;  // The program's arguments after the scenario's name.

inline bool scenario_has_bug() {
  return scenario_arguments[0] != nullptr && std::strcmp(scenario_arguments[0], "bug") == 0;
}

// SCENARIO(name, expected[, words[, options]])
#define SCENARIO(name, ...)                                        \
  static void name();                                              \
  static const Scenario name##_scenario(#name, name, __VA_ARGS__); \
  static void name()

// A scenario with two modes. `program NAME bug` must give the expected finding, and
// `program NAME fixed` must pass. The arguments are those of SCENARIO.
#define BUGGY(name, ...)                                     \
  static void name(bool bug);                                \
  static const Scenario name##_scenario(                     \
      #name, [] { name(scenario_has_bug()); }, __VA_ARGS__); \
  static void name(bool bug)

// A correct program that could be taken for a faulty one.
#define CORRECT(name, options) SCENARIO(name, "pass", "", options)

#define REQUIRE(condition) \
  ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::abort()))

// Hides a value from the optimiser.
template <typename T>
T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

#ifdef SCENARIO_MAIN
// Prints "NAME EXPECTED". If the scenario has words or options, both follow, each after a tab.
inline void describe_scenario(const Scenario& scenario) {
  std::printf("%s %s", scenario.name, scenario.expected);
  if (*scenario.words != 0 || *scenario.options != 0) {
    std::printf("\t%s\t%s", scenario.words, scenario.options);
  }
  std::printf("\n");
}

int main(int count, char** arguments) {  // NOLINT(misc-definitions-in-headers)
  if (count < 2) return 2;
  const bool lists = std::strcmp(arguments[1], "--list") == 0;
  scenario_arguments = arguments + 2;
  for (const Scenario* scenario = Scenario::first; scenario != nullptr; scenario = scenario->next) {
    if (lists) describe_scenario(*scenario);
    if (std::strcmp(arguments[1], scenario->name) != 0) continue;
    scenario->body();
    return 0;
  }
  return lists ? 0 : 2;
}
#endif
