// Tells the checks of asynchronous copies when those end. Ordinary loads and stores move their
// bytes.
#include "sim/ptx/run/cluster.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/handlers/bulk_copy.hpp"

namespace heddle::sim::ptx {
namespace {

void commit_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.block.copies.commit(warp, lanes, instruction.operation.copies);
  warp.block.global_copies.commit(warp, lanes, instruction.operation.copies);
}

void wait_for_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto newest = static_cast<uint32_t>(warp.get(instruction.input(0), first_lane(lanes)));
  warp.block.copies.wait(warp, lanes, instruction.operation.copies, newest);
  if (instruction.operation.only_reads) return;
  warp.block.global_copies.wait(warp, lanes, instruction.operation.copies, newest);
}

// Calls visit(its `cluster_address`, lanes) for each barrier that `lanes` name.
template <class Visit>
void for_each_barrier(const Warp& warp, const Instruction& instruction, Mask lanes, Visit visit) {
  while (lanes != 0) {
    const uint64_t base = warp.get(instruction.input(0), first_lane(lanes));
    Mask agreeing = 0;
    for (const uint32_t lane : each(lanes)) {
      if (warp.get(instruction.input(0), lane) == base) agreeing |= lane_bit(lane);
    }
    const auto address = static_cast<uint32_t>(base + instruction.immediate);
    // The access that comes with this instruction reports a wrong address.
    const ThreadBlock* owner = block_named(warp.block, address);
    if (owner != nullptr &&
        offset_in_block(address) + sizeof(uint64_t) <= owner->shared.data.size()) {
      visit(cluster_address(*owner, offset_in_block(address)), agreeing);
    }
    lanes &= ~agreeing;
  }
}

void track_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  const CopyKind kind = instruction.operation.copies;
  for_each_barrier(warp, instruction, lanes, [&](uint32_t barrier, Mask agreeing) {
    warp.block.global_copies.track(warp, agreeing, kind, barrier);
    if (!is_tracked(kind)) return warp.block.copies.track(warp, agreeing, offset_in_block(barrier));
    for (const uint32_t lane : each(agreeing)) {
      warp.block.cluster.copies.track(warp, lane, barrier, warp.get(instruction.input(1), lane));
    }
  });
}

void end_tracked_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Mask passed = warp.predicate(instruction.input(1));
  Cluster& cluster = warp.block.cluster;
  for_each_barrier(warp, instruction, lanes, [&](uint32_t barrier, Mask agreeing) {
    cluster.copies.test(warp, barrier, agreeing & passed, agreeing & ~passed);
    if ((agreeing & passed) == 0) return;
    warp.block.copies.test(offset_in_block(barrier));
    for (const auto& block : cluster.blocks) block->global_copies.test(barrier);
  });
}

}  // namespace

Handler copy_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kCommitCopies:
      return commit_copies;
    case Op::kWaitForCopies:
      return wait_for_copies;
    case Op::kTrackCopies:
      return track_copies;
    case Op::kEndTrackedCopies:
      return end_tracked_copies;
    default:
      return bulk_copy_handler(operation);
  }
}

}  // namespace heddle::sim::ptx
