// A thread block cluster: blocks that are resident together, and their barrier.
//
// In a launch without clusters, each block is a cluster of its own. A block that has ended keeps
// its state until the whole cluster has, so that a late access to it can be reported.
#pragma once

#include <memory>
#include <vector>

#include "sim/ptx/checks/block_lifetimes.hpp"
#include "sim/ptx/checks/tracked_copies.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

// barrier.cluster. A phase is complete once every thread has arrived or exited.
struct ClusterBarrier {
  uint32_t live_threads = 0;
  uint32_t awaited_threads = 0;
  order::Released arriving;
  order::Released completed;  // By the last phase.
  // For checks/barrier.hpp. The first arrival of this phase, and where threads ended in place of
  // arriving.
  const Instruction* first = nullptr;
  ThreadExit first_place;
  std::vector<ThreadExit> exits;
};

struct Cluster {
  explicit Cluster(Grid& grid);

  void start(uint64_t linear_index, bool shuffles);
  Turn take_turn();

  Grid& grid;
  std::vector<std::unique_ptr<ThreadBlock>> blocks;  // By rank.
  uint32_t next_block = 0;
  uint32_t running_blocks = 0;
  order::ClusterOrder order;
  ClusterBarrier barrier;
  TrackedCopies copies;
  BlockLifetimes lifetimes;
};

// What every block of the cluster may call that offset in `block`'s shared memory.
inline uint32_t cluster_address(const ThreadBlock& block, uint32_t offset) {
  return (block.rank + 1) << kSharedOffsetBits | offset;
}

constexpr uint32_t offset_in_block(uint32_t address) {
  return address % (1U << kSharedOffsetBits);
}

// The block that an address of shared memory names for a thread of `own`. Null if there is none.
ThreadBlock* block_named(ThreadBlock& own, uint32_t address);

// The two halves of the barrier, and what a thread's end does to it.
void arrive_in_cluster(Warp& warp, const Instruction& instruction, Mask lanes);
void wait_in_cluster(Warp& warp, const Instruction& instruction, Mask lanes);
void leave_cluster(Warp& warp, const Instruction& exit, Mask lanes);

// For Op::kMapToBlock, kRankOfAddress, kMbarrierFence and kClaimRegisters. Null for any other.
Handler cluster_handler(const Operation& operation);

}  // namespace heddle::sim::ptx
