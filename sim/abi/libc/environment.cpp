// The environment. A replay file keeps the variables that the program asked for.
#include <cstdlib>

#include "sim/abi/libc/real.hpp"
#include "sim/core/observer.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT char* getenv(const char* name) noexcept {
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
