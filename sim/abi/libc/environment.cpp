// The environment. A replay file keeps the variables that the program asked for.
#include <cstdlib>

#include "sim/abi/libc/accesses.hpp"
#include "sim/core/observer.hpp"

using namespace heddle::sim;

// Stands for the list of variables, which the functions below do not lock. Reports show this name.
constinit char environment_of_getenv_and_setenv = 0;

#define CHANGES_ENVIRONMENT(name) \
  BEFORE_REAL(name, call.write(&environment_of_getenv_and_setenv, 1))

// clang-format off
CHANGES_ENVIRONMENT(setenv)
CHANGES_ENVIRONMENT(unsetenv)
CHANGES_ENVIRONMENT(putenv)
CHANGES_ENVIRONMENT(clearenv)
// clang-format on

HEDDLE_EXPORT char* getenv(const char* name) noexcept {
  libc::Accesses{CALLER}.read(&environment_of_getenv_and_setenv, 1);
  char* value = REAL(getenv)(name);
  if (inside_simulator()) return value;
  const SimulatorScope simulator;
  observe_variable(name);
  return value;
}

// No program that gains privileges is ever simulated, since the loader preloads nothing into one.
HEDDLE_EXPORT char* secure_getenv(const char* name) noexcept {
  return getenv(name);
}
