#include "sim/base/assert.hpp"

#include <unistd.h>

#include <cstdio>

namespace heddle::sim {

void invariant_broken(const char* condition, const char* file, int line) {
  dprintf(STDERR_FILENO, "heddle: internal error: %s does not hold at %s:%d\n", condition, file,
          line);
  __builtin_trap();
}

}  // namespace heddle::sim
