// A race between two accesses of one launch, and its words.
#pragma once

#include <optional>

#include "sim/order/launch_clock.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

struct KernelRace {
  struct Side {
    order::Moment moment;
    uint32_t site = 0;
  };

  Cause cause = Cause::kKernelRace;
  Side earlier;
  Side later;
  Space space = Space::kGlobal;
  Address byte = 0;  // One that both touch.
  bool has_stale_line = false;
  // In shared memory that several blocks use: the rank of the block that it belongs to.
  std::optional<uint32_t> owner;
};

// An access to shared memory, as a check remembers it.
struct SharedUse {
  KernelRace::Side side;
  uint32_t offset = 0;
};

Fault fault_of(const Grid& grid, const KernelRace& race);

// Raises it, unless the later instruction has had a race already.
void raise_race(Warp& warp, const KernelRace& race);

}  // namespace heddle::sim::ptx
