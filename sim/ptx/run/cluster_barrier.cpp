// barrier.cluster, at which each thread first arrives and later waits.
#include <bit>
#include <utility>

#include "sim/ptx/checks/barrier.hpp"
#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

void pass_cluster_barrier(Warp& warp, Mask lanes) {
  warp.owes_cluster_wait &= ~lanes;
  warp.has_met_cluster |= lanes;
  order_departure(warp, lanes, warp.block.cluster.barrier.completed);
}

void complete_phase(Warp& last) {
  Cluster& cluster = last.block.cluster;
  ClusterBarrier& barrier = cluster.barrier;
  if (barrier.first != nullptr) check_cluster_exits(last);
  barrier.first = nullptr;
  barrier.completed = std::exchange(barrier.arriving, {});
  barrier.awaited_threads = barrier.live_threads;
  ++cluster.grid.changes;
  for (const auto& block : cluster.blocks) {
    for (const auto& warp : block->warps) {
      warp->in_cluster_phase = 0;
      for (Path& path : warp->paths) {
        if (path.state != Path::State::kAtClusterBarrier) continue;
        pass_cluster_barrier(*warp, path.lanes);
        path.state = Path::State::kReady;
        ++path.next;
      }
    }
  }
}

void count_arrivals(Warp& warp, Mask lanes, MemoryOrder order) {
  if (lanes == 0) return;
  ClusterBarrier& barrier = warp.block.cluster.barrier;
  if (warp.grid.keeps_order) {
    barrier.arriving.join(view_of(warp).release_to_cluster(lanes, warp.live, order));
  }
  warp.in_cluster_phase |= lanes;
  barrier.awaited_threads -= std::popcount(lanes);
  if (barrier.awaited_threads == 0 && barrier.live_threads != 0) complete_phase(warp);
}

}  // namespace

void arrive_in_cluster(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.add_path(&instruction + 1, warp.frame, lanes);
  if (const Mask again = lanes & warp.owes_cluster_wait; again != 0) {
    return report_cluster_barrier_misuse(warp, instruction, again);
  }
  note_cluster_arrival(warp, instruction, lanes);
  warp.owes_cluster_wait |= lanes;
  count_arrivals(warp, lanes, instruction.memory.order);
}

void wait_in_cluster(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (const Mask absent = lanes & ~warp.owes_cluster_wait; absent != 0) {
    report_cluster_barrier_misuse(warp, instruction, absent);
  }
  const Mask held = lanes & warp.in_cluster_phase;
  if (held != 0) warp.add_path(&instruction, warp.frame, held, Path::State::kAtClusterBarrier);
  if (held == lanes) return;
  pass_cluster_barrier(warp, lanes & ~held);
  warp.add_path(&instruction + 1, warp.frame, lanes & ~held);
}

void leave_cluster(Warp& warp, const Instruction& exit, Mask lanes) {
  const Mask awaited = lanes & ~warp.in_cluster_phase;
  if (awaited != 0) note_exit(warp.block.cluster.barrier.exits, warp, exit, awaited);
  warp.block.cluster.barrier.live_threads -= std::popcount(lanes);
  count_arrivals(warp, awaited, MemoryOrder::kRelease);
}

}  // namespace heddle::sim::ptx
