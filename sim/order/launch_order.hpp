// Happens-before among the threads of one kernel launch.
//
// A launch has too many threads for a vector clock each. Instead each thread block has a logical
// time, which rises whenever any of its threads synchronises. An access at time t happens before
// what a thread does now if one of these holds a time after t:
//   - the block's last barrier, or the last __syncwarp of both lanes, which cost one comparison;
//   - the sparse clock of what the thread has acquired, through atomic accesses and barriers for
//     part of a block. Barriers pass it on to the other threads that take part.
//
// This follows PTX's memory model, with three allowances for code that is correct on every GPU:
//   - atomic functions and volatile loads, which name no memory order, acquire without a fence;
//   - a fence before a barrier serves every thread that signals after the barrier;
//   - what one lane has acquired counts for those to which it then talks by a shuffle or a vote.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/order/sparse_clock.hpp"

namespace heddle::sim::order {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxBlockThreads = 1024;
using LaneMask = uint32_t;  // A bit for each lane of a warp.

// The threads that a fence or an atomic access can synchronise with. Scopes wider than a block are
// all the same within one launch.
enum class Scope : uint8_t { kBlock, kDevice };

// When a thread did something, by the time of its block.
struct Moment {
  uint32_t block = 0;
  uint32_t thread = 0;
  uint32_t time = 0;
};

// What happens before a thread's fence. Few fences are followed by an atomic write, so the parts
// are joined into one clock only then.
struct FenceSnapshot {
  uint32_t time = 0;  // 0 if there has been no fence.
  uint32_t barrier_time = 0;
  uint32_t warp_time = 0;
  bool is_joined = false;  // Whether `clock` now covers the other members.
  SparseClock clock;
  SparseClock acquired_by_block;
};

struct ThreadOrder {
  SparseClock acquired;
  SparseClock to_acquire;     // What relaxed loads have seen, for the next acquire fence.
  FenceSnapshot block_fence;  // The last release fence of any scope.
  FenceSnapshot device_fence;
};

struct WarpOrder {
  // For the warp's next block. The vectors keep their memory.
  void reset() {
    time = 0;
    pair_times.clear();
    threads.clear();
  }

  uint32_t time = 0;  // Of the last __syncwarp of the whole warp.
  // The two vectors are empty until they are needed, and then have an entry for each lane.
  // What lane b did before pair_times[a][b] happens before what lane a does now.
  std::vector<std::array<uint32_t, kWarpLanes>> pair_times;
  std::vector<ThreadOrder> threads;
};

// What has been released through one atomic variable.
struct Release {
  SparseClock to_device;
  SparseClock to_block;  // Only for the threads of `block`.
  uint32_t block = 0;
};
using Releases = std::unordered_map<Address, Release>;  // By the variable's 4-byte word.

struct BlockOrder {
  // A barrier for the whole block. order_of(warp) gives the WarpOrder of each of `warps`.
  template <typename Warps, typename OrderOf>
  void pass_barrier(Warps& warps, OrderOf order_of) {
    const uint32_t previous = std::exchange(barrier_time, ++time);
    releases.clear();
    if (!std::exchange(has_thread_orders, false)) return;
    bool was_fenced = false;
    for (auto& warp : warps) {
      for (ThreadOrder& thread : order_of(warp).threads) {
        acquired.join(std::exchange(thread.acquired, {}));
        was_fenced = was_fenced || thread.device_fence.time > previous;
      }
    }
    if (was_fenced) fence_at_barrier();
  }

  uint32_t block = 0;
  uint32_t time = 1;
  uint32_t barrier_time = 0;
  bool has_thread_orders = false;  // Whether a ThreadOrder has changed since the last barrier.
  SparseClock acquired;            // By any of the block's threads before the last barrier.
  SparseClock fenced;              // All before the last barrier that followed a device fence.
  Releases releases;               // Through shared memory.

 private:
  void fence_at_barrier();
};

// An atomic or volatile access, as far as it gives order. PTX calls such an access strong.
struct StrongAccess {
  Address address = 0;
  MemoryOrder order = MemoryOrder::kRelaxed;
  Scope scope = Scope::kDevice;
  bool reads = false;
  bool always_acquires = false;  // The source names no memory order: see the first allowance.
};

// The operations of one warp's lanes on the order of their launch. It owns nothing, and is made
// anew for each use.
class WarpView {
 public:
  WarpView(BlockOrder& block, WarpOrder& warp, uint32_t index)
      : block_(block), warp_(warp), index_(index) {}

  uint32_t block() const { return block_.block; }
  uint32_t thread(uint32_t lane) const { return index_ * kWarpLanes + lane; }
  uint32_t barrier_time() const { return block_.barrier_time; }

  // Whether `moment` happens before what `lane` does now.
  bool happens_before(Moment moment, uint32_t lane) const {
    if (moment.block == block_.block) {
      if (moment.thread == thread(lane) || moment.time < block_.barrier_time) return true;
      if (moment.thread / kWarpLanes == index_) {
        if (moment.time < warp_.time) return true;
        if (!warp_.pair_times.empty() &&
            moment.time < warp_.pair_times[lane][moment.thread % kWarpLanes]) {
          return true;
        }
      }
    }
    return (!block_.acquired.empty() && covers(block_.acquired, moment)) ||
           (!warp_.threads.empty() && covers(warp_.threads[lane].acquired, moment));
  }

  // A __syncwarp of `lanes`. Here and below, `live` are the lanes that have not exited.
  void synchronize(LaneMask lanes, LaneMask live);
  // A shuffle or a vote among `lanes`. It orders none of their own accesses.
  void share_acquired(LaneMask lanes) {
    if (!warp_.threads.empty()) join_acquired(lanes);
  }
  void fence(LaneMask lanes, MemoryOrder order, Scope scope);

  // The two halves of a lane's strong access. The access itself comes after what it acquires and is
  // part of what it releases, so its race check goes between them. `locations` are the block's for
  // shared memory, and the launch's for global memory.
  void strong_read(uint32_t lane, const StrongAccess& access, const Releases& locations);
  void strong_write(uint32_t lane, const StrongAccess& access, Releases& locations);

  // The two halves of a barrier for part of a block. `release` gives what `lanes` have done and
  // acquired since the last barrier of the whole block, and so is of use only within the block.
  SparseClock release(LaneMask lanes, LaneMask live);
  void acquire(LaneMask lanes, const SparseClock& released);

 private:
  static bool covers(const SparseClock& clock, Moment moment);

  ThreadOrder& thread_order(uint32_t lane);
  FenceSnapshot take_snapshot(uint32_t lane, uint32_t time) const;
  const SparseClock& clock_of(FenceSnapshot& snapshot, uint32_t lane) const;
  void share_pair_times(LaneMask lanes, uint32_t time);
  void join_acquired(LaneMask lanes);

  BlockOrder& block_;
  WarpOrder& warp_;
  uint32_t index_;  // Of the warp in its block.
};

}  // namespace heddle::sim::order
