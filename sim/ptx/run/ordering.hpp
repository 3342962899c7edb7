// Happens-before among the threads of one launch.
//
// Each block has a logical clock that ticks whenever any of its threads synchronises. An access at
// time t comes before what a thread does now if one of these says so with a time after t:
//   - the block's last barrier, or the last __syncwarp of both lanes, which cost one comparison;
//   - the thread's knowledge, which it gains from atomic accesses and from barriers for part of a
//     block, and which barriers pass on.
//
// It follows PTX's memory model, with three allowances for code that is correct on every GPU:
//   - atomic functions and volatile loads, which name no memory order, acquire without a fence;
//   - a fence before a barrier serves every thread that signals after the barrier;
//   - what one lane has acquired counts for those to which it then talks by a shuffle or a vote.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/order/sparse_clock.hpp"
#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

struct ThreadBlock;
struct Warp;

// When a thread did something.
struct Moment {
  uint32_t block = 0;
  uint32_t thread = 0;
  uint32_t time = 0;
};

// What came before a fence. Few fences are followed by a signal, so it is spelled out only then.
struct Snapshot {
  uint32_t time = 0;  // 0 if there has been no fence.
  uint32_t barrier_time = 0;
  uint32_t warp_time = 0;
  bool is_spelled_out = false;
  SparseClock known;
  SparseClock known_to_block;
};

struct ThreadOrder {
  SparseClock known;
  SparseClock pending;  // Seen by relaxed loads; it counts after the next fence.
  Snapshot block_fence;
  Snapshot device_fence;
};

struct WarpOrder {
  void reset() {
    time = 0;
    pair_times.clear();
    threads.clear();
  }

  uint32_t time = 0;  // Of the last __syncwarp of the whole warp.
  // Both are empty until needed, and then have one entry a lane.
  std::vector<std::array<uint32_t, kLanes>> pair_times;
  std::vector<ThreadOrder> threads;
};

// What has been released through one location.
struct Release {
  SparseClock to_device;
  SparseClock to_block;
  uint32_t block = 0;
};
using Releases = std::unordered_map<Address, Release>;

struct BlockOrder {
  uint32_t block = 0;
  uint32_t time = 1;
  uint32_t barrier_time = 0;
  bool has_thread_orders = false;
  SparseClock known;
  SparseClock fenced;  // By device fences before the last barrier.
  Releases releases;   // Through shared memory.
};

bool happens_before(Moment moment, const Warp& warp, uint32_t lane);

void order_block(ThreadBlock& block);
void order_lanes(Warp& warp, Mask lanes);
void share_knowledge(Warp& warp, Mask lanes);
void order_fence(Warp& warp, Mask lanes, MemoryOrder order, Scope scope);
// One lane's strong access at `address`, in two halves: the race check goes between them.
void order_strong_read(Warp& warp, uint32_t lane, const MemoryUse& use, Releases& releases,
                       Address address);
void order_strong_write(Warp& warp, uint32_t lane, const MemoryUse& use, Releases& releases,
                        Address address);

// For a barrier of part of a block: all that `lanes` have done and know, and its receipt.
SparseClock knowledge_of(Warp& warp, Mask lanes);
void acquire(Warp& warp, Mask lanes, const SparseClock& knowledge);

}  // namespace heddle::sim::ptx
