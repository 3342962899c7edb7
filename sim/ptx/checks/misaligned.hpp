// Finds `misaligned`: an access, in any state space, whose address is no multiple of its size.
#pragma once

#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

// Stops the launch, as a GPU does.
void report_misaligned(Warp& warp, const Instruction& instruction, uint32_t lane, Space space,
                       Address address);

// Returns whether every lane's address is aligned.
inline bool check_alignment(Warp& warp, const LaneAccess& access) {
  uint32_t low_bits = 0;
  for (const uint32_t offset : access.offsets) low_bits |= offset + uint32_t(access.base);
  if ((low_bits & (access.bytes - 1)) == 0) return true;
  for (const uint32_t lane : each(access.lanes)) {
    if (access.address(lane) % access.bytes == 0) continue;
    report_misaligned(warp, *access.instruction, lane, access.space, access.address(lane));
    break;
  }
  return false;
}

}  // namespace heddle::sim::ptx
