#include "sim/checks/kernel_misaligned.hpp"

#include <fmt/core.h>

#include "sim/ptx/machine.hpp"

namespace heddle::sim::ptx {

void report_misaligned(Warp& warp, const LaneAccess& access) {
  const Instruction& instruction = *access.instruction;
  for (const uint32_t lane : each(access.lanes)) {
    const uint64_t excess = access.address(lane) % access.bytes;
    if (excess == 0) continue;
    return warp.grid.raise(
        warp, instruction,
        {Kind::kMisaligned,
         fmt::format("an access of {0} bytes needs an address that is a multiple of {0}, and this "
                     "one is {1} past such a multiple",
                     access.bytes, excess),
         {{warp.origin(instruction, lane),
           describe_access(warp, instruction, access.space, access.address(lane))}},
         kMisalignedAddress});
  }
}

}  // namespace heddle::sim::ptx
