// Sets a cluster up and shares its turn among its blocks.
#include "sim/ptx/run/cluster.hpp"

#include <algorithm>

#include "sim/ptx/checks/barrier.hpp"
#include "sim/ptx/run/presets.hpp"

namespace heddle::sim::ptx {
namespace {

void end_block(Cluster& cluster, ThreadBlock& block) {
  block.has_ended = true;
  block.global_copies.finish(block);
  trigger_dependents(block);
  if (cluster.grid.is_distributed && cluster.grid.checks_races) cluster.lifetimes.end(block);
  const Grid& grid = cluster.grid;
  if (!grid.trusts_gpus && grid.checks_races && grid.code.model.has_bulk_copies) {
    check_copies_at_exit(block);
  }
  // Until the last block ends, it may still release what the others did.
  if (--cluster.running_blocks != 0 || !cluster.grid.holds_accesses) return;
  for (const auto& member : cluster.blocks) record_held_accesses(*member);
}

bool waits_for_cluster(const ThreadBlock& block) {
  return std::ranges::any_of(block.warps, [](const auto& warp) {
    return std::ranges::count(warp->paths, Path::State::kAtClusterBarrier, &Path::state) != 0;
  });
}

}  // namespace

Cluster::Cluster(Grid& grid) : grid(grid) {
  while (blocks.size() < volume_of(grid.config.cluster)) {
    blocks.push_back(std::make_unique<ThreadBlock>(grid, *this, blocks.size()));
  }
}

void Cluster::start(uint64_t linear_index, bool shuffles) {
  running_blocks = blocks.size();
  next_block = 0;
  if (grid.code.model.has_cluster_barriers) {
    const uint32_t threads = running_blocks * grid.threads_per_block;
    barrier = {threads, threads};
  }
  copies.forget();
  if (blocks.size() == 1) return blocks[0]->start(linear_index, shuffles);
  if (shuffles) next_block = grid.random.below(blocks.size());
  order = {};
  lifetimes.forget();
  for (const auto& block : blocks) {
    block->start(block_of_cluster(grid.config, linear_index, block->rank), shuffles);
    block->order.cluster = &order;
    order.blocks.push_back(block->order.block);
  }
}

Turn Cluster::take_turn() {
  const uint64_t changes = grid.changes;
  bool spinning = false;
  for (size_t left = blocks.size(); left > 0; --left) {
    ThreadBlock& block = *blocks[next_block];
    if (++next_block == blocks.size()) next_block = 0;
    if (block.has_ended) continue;
    const Turn turn = block.take_turn();
    if (turn == Turn::kPreempted) return turn;
    if (turn == Turn::kFinished) end_block(*this, block);
    if (turn == Turn::kWaiting && !waits_for_cluster(block)) {
      report_stuck_block(block);
      return turn;
    }
    spinning = spinning || turn == Turn::kSpinning;
  }
  if (running_blocks == 0) return Turn::kFinished;
  if (spinning) return Turn::kSpinning;
  if (grid.changes != changes) return Turn::kPreempted;
  report_stuck_cluster(*this);
  return Turn::kWaiting;
}

ThreadBlock* block_named(ThreadBlock& own, uint32_t address) {
  const uint32_t tag = address >> kSharedOffsetBits;
  if (tag == 0) return &own;
  const auto& blocks = own.cluster.blocks;
  return own.grid.is_distributed && tag <= blocks.size() ? blocks[tag - 1].get() : nullptr;
}

}  // namespace heddle::sim::ptx
