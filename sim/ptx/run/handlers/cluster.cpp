// Addresses in distributed shared memory, and the other small instructions of compute capability
// 9.0 that concern a whole block or cluster.
#include "sim/ptx/run/cluster.hpp"

#include <algorithm>

#include "sim/ptx/checks/address_space.hpp"

namespace heddle::sim::ptx {
namespace {

// No cluster has such a rank, so an access through the address is reported.
constexpr uint32_t kAbsentRank = 63;
constexpr uint32_t kRegistersOfMultiprocessor = 1 << 16;

void map_to_block(Warp& warp, const Instruction& instruction, Mask lanes) {
  constexpr uint64_t kTagBits = uint64_t{0xff} << kSharedOffsetBits;
  for (const uint32_t lane : each(lanes)) {
    const uint64_t address = warp.get(instruction.input(0), lane);
    const uint64_t rank = std::min<uint64_t>(warp.get(instruction.input(1), lane), kAbsentRank);
    const uint64_t tag = rank == warp.block.rank ? 0 : rank + 1;
    // What is no address of shared memory stays as wrong as it is.
    const bool is_valid = (address & kTagBits) >> kSharedOffsetBits <= kAbsentRank + 1 &&
                          (address >> 32 == 0 || address >> 32 == kSharedWindow >> 32);
    warp.set(instruction.output(0), lane,
             is_valid ? (address & ~kTagBits) | tag << kSharedOffsetBits
                      : kSharedWindow | kForeignOffset);
  }
}

void rank_of_address(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) {
    const auto address = static_cast<uint32_t>(warp.get(instruction.input(0), lane));
    const uint32_t tag = address >> kSharedOffsetBits;
    warp.set(instruction.output(0), lane, tag == 0 ? warp.block.rank : tag - 1);
  }
}

void fence_mbarriers(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
  if (!warp.grid.checks_races) return;
  warp.block.mbarriers_fenced.join(view_of(warp).past_of(lanes, warp.live));
}

// The block may be given fewer registers than the multiprocessor has, so a claim that passes here
// can still wait for ever on a GPU.
void claim_registers(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto held_by = [](const Warp& any) {
    return any.claimed_registers != 0 ? any.claimed_registers : any.grid.kernel.resources.registers;
  };
  const auto wanted = static_cast<uint32_t>(warp.get(instruction.input(0), first_lane(lanes)));
  uint32_t total = wanted;
  for (const auto& other : warp.block.warps) {
    if (other.get() != &warp && other->live != 0) total += held_by(*other);
  }
  const bool fits = wanted <= held_by(warp) || total * kLanes <= kRegistersOfMultiprocessor;
  warp.set_predicate(instruction.output(0), lanes, fits ? kAllLanes : 0);
  if (fits) {
    warp.claimed_registers = wanted;
    ++warp.grid.changes;
  } else {
    warp.grid.hindrance = "waits in setmaxnreg for more registers than its block has left";
    warp.spin.observe(0);
  }
}

}  // namespace

Handler cluster_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kMapToBlock:
      return map_to_block;
    case Op::kRankOfAddress:
      return rank_of_address;
    case Op::kMbarrierFence:
      return fence_mbarriers;
    case Op::kClaimRegisters:
      return claim_registers;
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
