// Orders the threads of a launch, one by one, with other launches and the host. See
// ptx/outside.hpp.
//
// A release covers only what happens before it. So a kernel that can release holds each access back
// until one does, or until the access's cluster ends. And an access comes after an import only if
// its own thread does.
#pragma once

#include <vector>

#include "sim/order/launch_clock.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

struct ThreadBlock;

// An access by neighbouring lanes of a warp that no release covers yet.
struct HeldAccess {
  GlobalAccess access;  // Of all the lanes.
  uint32_t time = 0;
  Mask lanes = 0;  // Those that are still held.
  uint8_t first_lane = 0;
  uint8_t bytes_per_lane = 0;
};

// Tells the outside of `lanes` of the access, now or when a release covers them.
void record_outside(Warp& warp, const LaneAccess& access, Mask lanes, const Window& window);

// The two halves of one lane's strong access. The second comes after `order_strong_write`.
void acquire_from_outside(Warp& warp, const LaneAccess& access, uint32_t lane,
                          const Window& window);
void release_to_outside(Warp& warp, const LaneAccess& access, uint32_t lane, const Window& window);

// For a store of system scope, with what order::WarpView::finished_loads gave.
void release_loads_to_outside(Warp& warp, Range flag, const Window& window,
                              const order::SparseClock& loaded);

// For a block that has ended.
void record_held_accesses(ThreadBlock& block);

}  // namespace heddle::sim::ptx
