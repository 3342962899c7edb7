#include "sim/base/assert.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

namespace heddle::sim {
namespace {

constinit int complaints = STDERR_FILENO;
constinit std::array<char, 256> complaint{};

}  // namespace

const char* broken_invariant() {
  return complaint.data();
}

void complain_to(int descriptor) {
  complaints = descriptor;
}

void invariant_broken(const char* condition, const char* file, int line) {
  std::snprintf(complaint.data(), complaint.size(), "%s does not hold at %s:%d.", condition, file,
                line);
  dprintf(complaints, "heddle: internal error: %s\n", complaint.data());
  __builtin_trap();
}

}  // namespace heddle::sim
