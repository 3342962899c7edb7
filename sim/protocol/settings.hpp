// The machine that a program sees, and what is checked. A replay needs the same settings.
#pragma once

#include <cstdint>

#include "sim/protocol/causes.hpp"

namespace heddle::sim {

struct Settings {
  uint64_t device_memory = uint64_t{16} << 30;
  int devices = 1;
  int cpus = 4;
  bool fail_allocations = false;
  bool documented_rules = false;  // Block only where NVIDIA promises to.
  bool footprint = false;         // Account for what kernels may touch, without executing them.
  bool fitting = false;           // Running out of device memory ends the execution.
  bool keep_going = false;
  uint32_t ignored_kinds = 0;  // One bit for each Kind.
  uint64_t max_steps = 1'000'000'000;
  uint64_t max_polls = 10'000'000;  // Steps of pure waiting after which it is a livelock.

  void ignore(Kind kind) { ignored_kinds |= 1U << static_cast<int>(kind); }
  bool wants(Kind kind) const { return (ignored_kinds >> static_cast<int>(kind) & 1) == 0; }
};

}  // namespace heddle::sim
