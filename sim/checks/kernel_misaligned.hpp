// Finds `misaligned`: an access, in any state space, whose address is no multiple of its size.
#pragma once

#include "sim/ptx/lane_access.hpp"

namespace heddle::sim::ptx {

// Stops the launch, as a GPU does.
void report_misaligned(Warp& warp, const LaneAccess& access);

// Returns whether every lane's address is aligned.
inline bool check_alignment(Warp& warp, const LaneAccess& access) {
  uint32_t low_bits = 0;
  for (const uint32_t offset : access.offsets) low_bits |= offset + uint32_t(access.base);
  if ((low_bits & (access.bytes - 1)) == 0) return true;
  report_misaligned(warp, access);
  return false;
}

}  // namespace heddle::sim::ptx
