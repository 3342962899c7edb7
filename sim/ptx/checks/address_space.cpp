#include "sim/ptx/checks/address_space.hpp"

#include <fmt/core.h>

#include "sim/ptx/run/addressing.hpp"

namespace heddle::sim::ptx {

void report_wrong_space(Warp& warp, const Instruction& instruction, uint32_t lane,
                        std::string_view mistake, int cuda_error) {
  const Access access = instruction.memory.access();
  warp.grid.raise(warp, instruction,
                  {Cause::kWrongAddressSpace,
                   fmt::format("A thread {}.", mistake),
                   {{warp.origin(instruction, lane), writes(access) ? "writes" : "reads", access}},
                   cuda_error});
}

bool check_global_space(Warp& warp, const Instruction& instruction, uint32_t lane, Range range,
                        bool writes) {
  const Space space = detail::space_of(range.begin);
  if (space == Space::kParameter) {
    report_wrong_space(warp, instruction, lane,
                       "writes to the kernel's arguments, which are constant", 0);
  } else if (space != Space::kGlobal && instruction.memory.cache == Cache::kTensorMap) {
    report_wrong_space(warp, instruction, lane,
                       "uses a tensor map that is in shared or local memory. As an argument of a "
                       "kernel, a map must be const and __grid_constant__",
                       kIllegalAddress);
  } else if (space != Space::kGlobal) {
    const std::string mistake = fmt::format(
        "gives an address in {} memory to an access that is for global memory only, "
        "such as __ldg",
        space == Space::kShared ? "shared" : "local");
    report_wrong_space(warp, instruction, lane, mistake, kInvalidAddressSpace);
  }
  for (const SymbolExtent& constant : warp.grid.code.constant_variables) {
    const Address address = warp.grid.config.variable_addresses[constant.index];
    if (!writes || !Range::sized(address, constant.size).contains(range.begin)) continue;
    report_wrong_space(warp, instruction, lane, "writes to a __constant__ variable", 0);
    return false;
  }
  return space == Space::kGlobal;
}

void check_update_space(Warp& warp, const LaneAccess& access) {
  const Instruction& update = *access.instruction;
  if (update.operation.combine == Combine::kArrive && access.space != Space::kShared) {
    report_wrong_space(warp, update, first_lane(access.lanes),
                       "uses an mbarrier that is not in shared memory", kInvalidAddressSpace);
  } else if (access.space == Space::kLocal) {
    report_wrong_space(warp, update, first_lane(access.lanes),
                       "makes an atomic operation on a local variable. Those work in global and "
                       "shared memory only",
                       0);
  }
}

}  // namespace heddle::sim::ptx
