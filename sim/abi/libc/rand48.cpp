// drand48 and its kin, which share one generator and, unlike rand, take no lock.
#include <cstdlib>

#include "sim/abi/libc/accesses.hpp"

using namespace heddle::sim;

// Stands for the generator's state. Reports show this name.
constinit char generator_of_drand48 = 0;

HEDDLE_EXPORT double drand48() noexcept {
  libc::Accesses{CALLER}.write(&generator_of_drand48, 1);
  return REAL(drand48)();
}

#define CHANGES_GENERATOR(name) BEFORE_REAL(name, call.write(&generator_of_drand48, 1))

// clang-format off
CHANGES_GENERATOR(lrand48)
CHANGES_GENERATOR(mrand48)
CHANGES_GENERATOR(srand48)
CHANGES_GENERATOR(seed48)
CHANGES_GENERATOR(lcong48)
// clang-format on
