// The part of launch_order.hpp that is between the blocks of a cluster.
#include "sim/order/launch_order.hpp"

namespace heddle::sim::order {

bool WarpView::has_heard_of(uint32_t block, uint32_t lane) const {
  return has_any(lane, [&](const SparseClock& clock) {
    bool found = false;
    clock.for_each(thread_key(block, 0), block_key(block),
                   [&](uint64_t /*key*/, uint32_t /*time*/) { found = true; });
    return found;
  });
}

bool WarpView::has_reached(uint64_t key, uint32_t time, uint32_t lane) const {
  return has_any(lane, [&](const SparseClock& clock) { return clock.time_of(key) >= time; });
}

Released WarpView::release_to_cluster(LaneMask lanes, LaneMask live, MemoryOrder order) {
  Released released = release(lanes, live);
  if (lanes != live) released.ordered.join(past_of(lanes, live));
  released.Acquired::join(block_.acquired);
  released.ordered.raise(block_key(block()), block_.barrier_time);
  if (!releases(order)) {
    Released relaxed;
    for (const SparseClock* clock : {&released.ordered, &released.seen, &released.executed}) {
      relaxed.executed.join(*clock);
    }
    return relaxed;
  }
  for (const Scope scope : kScopesBeyondBlock) {
    if (block_.fences[scope]) block_.fences[scope]->add_to(released.fenced[scope]);
  }
  return released;
}

void WarpView::read_in_cluster(uint32_t lane, const StrongAccess& access, const Releases& launch) {
  if (!access.is_shared && access.scope == Scope::kBlock) return;
  const Range bytes = access.is_shared ? access.cluster_bytes : access.bytes;
  block_.cluster->releases.for_each_overlapping(bytes, [&](const Releases::Location& location) {
    if (!access.is_shared && launch.sequence_at(location.bytes.begin) != location.sequence) return;
    if (access.scope >= Scope::kCluster) {
      return receive(lane, access, location.released, Scope::kCluster);
    }
    // The usual wait on an mbarrier has block scope. That leaves only cached global data stale.
    Acquired narrow{.executed = location.released.executed};
    if (access.is_mbarrier) narrow.seen = location.released.ordered;
    receive(lane, access, narrow, Scope::kCluster);
  });
}

void WarpView::write_in_cluster(uint32_t lane, const StrongAccess& access, Releases& launch) {
  const Range bytes = access.is_shared ? access.cluster_bytes : access.bytes;
  // Only its own block can wait on an mbarrier.
  if (bytes.empty() || (access.is_mbarrier && !access.is_remote())) return;
  Releases& cluster = block_.cluster->releases;
  if (!access.reads) cluster.erase(bytes);
  for_each_release(lane, access, Scope::kCluster, [&](Snapshot& snapshot) {
    Releases::Location& own = cluster.at(bytes);
    const uint64_t sequence = access.is_shared ? own.sequence : launch.at(bytes).sequence;
    if (std::exchange(own.sequence, sequence) != sequence) own.released = {};
    own.released.ordered.join(snapshot.to_device());
  });
  if (!access.is_remote()) return;
  SparseClock& executed = cluster.at(bytes).released.executed;
  if (access.is_mbarrier) {
    const LaneMask own = LaneMask{1} << lane;
    return executed.join(release_to_cluster(own, ~LaneMask{0}, MemoryOrder::kRelaxed).executed);
  }
  // Most updates only count, and would pay for the thread's whole past for nothing.
  executed.raise(block_key(block()), block_.barrier_time);
  executed.raise(thread_key(block(), thread(lane)), ++block_.time);
}

}  // namespace heddle::sim::order
