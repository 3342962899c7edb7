#include "sim/ptx/checks/block_lifetimes.hpp"

#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

void report_lifetime(ThreadBlock& owner, const SharedUse& use, Cause cause) {
  Grid& grid = owner.grid;
  const Site site = grid.sites[use.side.site];
  if (grid.reported.contains({site.instruction, Kind::kRace})) return;
  const Origin user{site.source, use.side.moment.block, use.side.moment.thread};
  Fault fault{cause, {}, {access_party(grid, user, *site.instruction, Space::kShared, use.offset)}};
  if (cause == Cause::kClusterBlockNotStarted) {
    fault.message =
        "A thread uses the shared memory of another block of its cluster, which may not have "
        "started yet.";
    const SourceLine* start = grid.code.functions[0].instructions[0].source;
    fault.parties.push_back({{start, owner.index}, "may not have started"});
  } else {
    fault.message =
        cause == Cause::kClusterBlockExited
            ? "A block may exit while its shared memory is still in use from another block of its "
              "cluster, or by a copy to one."
            : "A block may exit while a bulk or tensor copy still uses its shared memory, which "
              "then goes to another block.";
    const Origin end{grid.code.functions[0].instructions.back().source, owner.index};
    fault.parties.push_back(
        {owner.exits.empty() ? end : owner.exits.back().origin, "exits without waiting for that"});
  }
  grid.raise(*owner.warps[0], *site.instruction, fault);
}

}  // namespace

void BlockLifetimes::check(Warp& warp, const LaneAccess& access) {
  ThreadBlock& owner = *access.remote;
  const uint32_t site = warp.site(*access.instruction);
  for (const uint32_t lane : each(access.lanes)) {
    const order::Moment now{warp.block.order.block, warp.thread(lane), warp.block.order.time};
    const SharedUse use{{now, site}, access.offsets[lane]};
    if ((warp.has_met_cluster & lane_bit(lane)) == 0 &&
        !view_of(warp).has_heard_of(owner.order.block, lane)) {
      return report_lifetime(owner, use, Cause::kClusterBlockNotStarted);
    }
    if (owner.has_ended) return report_lifetime(owner, use, Cause::kClusterBlockExited);
    visits_[{owner.rank, now.block, now.thread}] = use;
  }
}

void BlockLifetimes::end(ThreadBlock& block) {
  order_block(block);
  const order::Acquired& known = block.order.acquired;
  const auto last = visits_.lower_bound({block.rank + 1, 0, 0});
  for (auto visit = visits_.lower_bound({block.rank, 0, 0}); visit != last; ++visit) {
    const SharedUse& use = visit->second;
    const auto covers_use = [&](const auto& clock) { return covers(clock, use.side.moment); };
    if (!known.has_any(covers_use)) return report_lifetime(block, use, Cause::kClusterBlockExited);
  }
  if (const auto source = block.cluster.copies.source_in_flight(block)) {
    report_lifetime(block, *source, Cause::kClusterBlockExited);
  }
}

void check_copies_at_exit(ThreadBlock& block) {
  if (const auto source = block.copies.source_in_flight(block)) {
    report_lifetime(block, *source, Cause::kBulkCopyInFlight);
  }
  order_block(block);
  if (const auto target = block.cluster.copies.target_in_flight(block)) {
    report_lifetime(block, *target, Cause::kTrackedCopyInFlight);
  }
}

}  // namespace heddle::sim::ptx
