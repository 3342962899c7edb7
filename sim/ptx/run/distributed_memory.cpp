// The part of addressing.hpp for the shared memory of a cluster's other blocks.
#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/ptx/checks/address_space.hpp"
#include "sim/ptx/run/addressing.hpp"
#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx::detail {
namespace {

// Beyond this, an address was not made by mapa.
constexpr uint32_t kLargestTag = 64;

void report_absent_block(Warp& warp, const LaneAccess& access) {
  const Instruction& instruction = *access.instruction;
  warp.grid.raise(
      warp, instruction,
      {Cause::kSharedOutOfBounds,
       fmt::format("A thread names the shared memory of a block that its cluster of {} lacks.",
                   format_count(warp.block.cluster.blocks.size(), "block")),
       {{warp.origin(instruction, first_lane(access.lanes)),
         instruction.memory.writes ? "writes there" : "reads there", instruction.memory.access()}},
       kLaunchFailure});
}

}  // namespace

bool back_with_cluster(Warp& warp, LaneAccess& access, Backing& backing) {
  const uint32_t first = access.offsets[first_lane(access.lanes)];
  const uint32_t tag = first >> kSharedOffsetBits;
  ThreadBlock* block = block_named(warp.block, first);
  for (const uint32_t lane : each(access.lanes)) {
    if (access.offsets[lane] >> kSharedOffsetBits != tag) access.lanes &= ~lane_bit(lane);
    if (block != nullptr) access.offsets[lane] = offset_in_block(access.offsets[lane]);
  }
  summarize(access);
  access.base = 0;
  if (block == nullptr && warp.grid.code.model.reaches_cluster && tag <= kLargestTag) {
    report_absent_block(warp, access);
    return false;
  }
  if (!check_extent(warp, access)) return false;
  access.data = block->shared.data.data();
  backing = {nullptr, block->shared.states.data()};
  if (block == &warp.block) return true;
  access.remote = block;
  if (access.instruction->memory.is_own_block) {
    report_wrong_space(warp, *access.instruction, first_lane(access.lanes),
                       "gives an address in another block's shared memory to an instruction that "
                       "is for its own block's only",
                       kIllegalInstruction);
    return false;
  }
  if (warp.grid.checks_races) warp.block.cluster.lifetimes.check(warp, access);
  return true;
}

}  // namespace heddle::sim::ptx::detail
