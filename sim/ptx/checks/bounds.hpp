// Finds `out-of-bounds` in shared and local memory and in a kernel's arguments. The environment
// does so for global memory.
//
// Each shared variable has a gap before it, so that an overrun shows even where a GPU would let it
// into the next variable. Local memory is checked against the thread's whole stack.
#pragma once

#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

// Returns whether the memory exists. If it does not, the launch has been stopped.
bool check_extent(Warp& warp, const LaneAccess& access);

// A lane touched the gap between two shared variables. The launch goes on, as it would on a GPU.
void report_gap(Warp& warp, const LaneAccess& access, uint32_t lane);

}  // namespace heddle::sim::ptx
