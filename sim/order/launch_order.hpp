// Happens-before among the threads of one kernel launch: the "causality order" of PTX.
//
// The rules of the PTX ISA's chapter 8, "Memory Consistency Model", and where each one is:
//   8.4  Strong operations  Atomics, and loads and stores that are volatile or name an order.
//   8.5  Scope              Scope. In a cluster of one block, cluster scope is block scope.
//   8.6  Proxies            ptx/checks/proxies.hpp, with the clock that `past_of` gives.
//   8.7  Morally strong     ptx/checks/race.hpp. Here, each of the fence, the write, the read and
//                           the second fence must have a scope that holds the other thread.
//   8.8  Release patterns   `for_each_release`: the write itself releases, or its thread has
//                           fenced, or has released that location before.
//   8.8  Acquire patterns   `receive` and `fence`: the read itself acquires, or its thread then
//                           fences, or acquires that location. A reduction reads nothing.
//   8.9.2 Observation       `strong_write`: an update continues a location's release sequence, and
//                           a store ends it.
//   8.9.3 Fence-SC order    Its order in one execution proves nothing. But a barrier that lies
//                           between a fence and a flag forces it, so that fence serves all threads
//                           that pass the barrier, on either side of the flag.
//   8.9.4 Barriers          `pass_barrier`, `synchronize`, `release`, `release_to_cluster` and
//                           `acquire`.
//   8.9.4 Other launches    And the host: ptx/run/outside_order.hpp, through `import`.
//
// There are three allowances for code that is correct on every GPU:
//   - what one lane has acquired or fenced counts for those that it meets in a shuffle or a vote;
//   - a read that `is_trusted` needs no fence, unless a stale cache line can exist: see
//     ptx/checks/cached_lines.hpp;
//   - a load has its value once its thread has passed a barrier, so a later flag needs no fence to
//     say that its bytes may be overwritten. Within a warp, a shuffle or a vote says that too.
// CUB and cooperative groups count on the first and the last.
//
// A relaxed cluster barrier, or a strong write to another block's shared memory at any scope, gives
// no such order. It still shows what has been executed, which `has_executed` tells.
//
// A launch has too many threads for a vector clock each. Instead each thread block has a logical
// time, which rises whenever any of its threads synchronises. An access at time t happens before
// what a thread does now if one of these holds a time after t:
//   - the block's last barrier, or the last __syncwarp of both lanes, which cost one comparison;
//   - the sparse clock of what the thread has acquired, through atomic accesses and barriers for
//     part of a block. Barriers pass it on to the other threads that take part.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/order/launch_clock.hpp"
#include "sim/order/releases.hpp"

namespace heddle::sim::order {

// What happens before a fence or a releasing write. Few fences are followed by an atomic write, so
// the parts are joined into one clock only then.
class Snapshot {
 public:
  // What it gives to the threads of its own block, and to all others.
  const Acquired& to_block();
  const SparseClock& to_device();
  // Adds that, and for a fence of a whole warp all that its other lanes did before it.
  void add_to(SparseClock& clock) const;

  uint32_t outside_tick = 0;  // For ptx/run/outside_order.hpp: 0 until it has been published.

 private:
  friend class WarpView;
  friend struct BlockOrder;

  void add_own_times(SparseClock& clock, bool as_warp) const;

  Moment moment_;
  uint32_t barrier_time_ = 0;
  uint32_t warp_time_ = 0;
  bool is_of_whole_warp_ = false;
  bool is_joint_ = false;  // It stands for the fences of several threads, and has no own times.
  bool has_own_times_ = false;
  Acquired by_thread_;
  SparseClock by_block_;
  SparseClock seen_by_block_;
  SparseClock to_device_;  // Empty until it is needed.
};
using SnapshotPointer = std::shared_ptr<Snapshot>;

struct ThreadOrder {
  struct OwnRelease {
    Address location = 0;
    Scope scope = Scope::kBlock;
    SnapshotPointer snapshot;
  };

  Acquired acquired;
  Address last_relaxed_read = 0;
  ByScope<SnapshotPointer> fences;   // The last release fence of that scope or a wider one.
  std::vector<OwnRelease> releases;  // Its latest releasing writes, oldest first.
};

struct WarpOrder {
  struct Exchange {
    LaneMask lanes = 0;
    uint32_t time = 0;
  };

  struct Join {
    Acquired before;
    Acquired added;
    Acquired after;
  };

  // For the warp's next block. The vectors keep their memory.
  void reset() {
    time = 0;
    lanes_differ = false;
    newly_fenced = 0;
    exchanges = {};
    pair_times.clear();
    threads.clear();
    joins.clear();
  }

  uint32_t time = 0;          // Of the last __syncwarp of the whole warp.
  bool lanes_differ = false;  // In what they have acquired.
  LaneMask newly_fenced = 0;  // The lanes that have fenced since their last shuffle or vote.
  // The last shuffle or vote of all 32 lanes, and the last of fewer.
  std::array<Exchange, 2> exchanges;
  // The two vectors are empty until they are needed, and then have an entry for each lane.
  // What lane b did before pair_times[a][b] happens before what lane a does now.
  std::vector<std::array<uint32_t, kWarpLanes>> pair_times;
  std::vector<ThreadOrder> threads;
  // The latest at barriers. Lanes that acquire the same then share the result and the work.
  std::vector<Join> joins;
};

// For a cluster of several blocks.
struct ClusterOrder {
  bool holds(uint32_t block) const { return std::ranges::count(blocks, block) != 0; }

  std::vector<uint32_t> blocks;
  Releases releases;  // To its own threads, through shared or global memory.
};

struct BlockOrder {
  // A barrier for the whole block. order_of(warp) gives the WarpOrder of each of `warps`.
  template <typename Warps, typename OrderOf>
  void pass_barrier(Warps& warps, OrderOf order_of) {
    const uint32_t previous = std::exchange(barrier_time, ++time);
    releases.clear();
    if (!std::exchange(has_thread_orders, false)) return;
    ByScope<SparseClock> fenced;
    for (auto& warp : warps) gather(order_of(warp), previous, fenced);
    adopt(fenced);
  }

  uint32_t block = 0;
  uint32_t time = 1;
  uint32_t barrier_time = 0;
  bool has_thread_orders = false;   // Whether a ThreadOrder has changed since the last barrier.
  Acquired acquired;                // By any of the block's threads before the last barrier.
  ByScope<SnapshotPointer> fences;  // All that its threads made before the last barrier.
  Releases releases;                // To its own threads, through shared or global memory.
  ClusterOrder* cluster = nullptr;  // Null if the block is alone in its cluster.

 private:
  void gather(WarpOrder& warp, uint32_t since, ByScope<SparseClock>& fenced);
  void adopt(ByScope<SparseClock>& fenced);
};

// An atomic or volatile access, as far as it gives order. PTX calls such an access strong.
struct StrongAccess {
  Range bytes;
  MemoryOrder order = MemoryOrder::kRelaxed;
  Scope scope = Scope::kDevice;  // In shared memory, no wider than the threads that can reach it.
  bool reads = false;
  bool is_trusted = false;  // The source names no memory order, and GPUs' habits count.
  bool is_shared = false;
  bool is_mbarrier = false;
  // For shared memory that other blocks can reach: what all of them call `bytes`. In another
  // block's memory the two are equal.
  Range cluster_bytes;

  bool is_remote() const { return bytes == cluster_bytes; }
};

// The latest import that a thread is ordered after, and the latest that it has at least seen.
struct Imports {
  uint32_t ordered = 0;
  uint32_t seen = 0;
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

  // Whether `moment` happens before what `lane` does now, if trusted reads count as acquiring.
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
    return has_acquired(moment, lane) || holds(&Acquired::seen, moment, lane);
  }
  // For a moment of another block: whether it happens before by the rules of PTX alone.
  bool has_acquired(Moment moment, uint32_t lane) const {
    return holds(&Acquired::ordered, moment, lane);
  }
  // Whether a load had its value before what `lane` does now, by the third allowance.
  bool has_loaded(Moment load, uint32_t lane) const;
  // Whether a signal from the cluster has shown the lane that `moment` has been executed.
  bool has_executed(Moment moment, uint32_t lane) const {
    return holds(&Acquired::executed, moment, lane);
  }
  // Whether it knows in any way that something in `block` has been.
  bool has_heard_of(uint32_t block, uint32_t lane) const;
  // Whether it knows of `time` or a later one for a key that is no thread's.
  bool has_reached(uint64_t key, uint32_t time, uint32_t lane) const;
  // Whether `moment` would happen before that if the lane made a fence.
  bool lacks_only_fence(Moment moment, uint32_t lane) const;
  // All that happens before what any of `lanes` does next.
  SparseClock past_of(LaneMask lanes, LaneMask live);

  // A __syncwarp of `lanes`. Here and below, `live` are the lanes that have not exited.
  void synchronize(LaneMask lanes, LaneMask live);
  // A shuffle or a vote among `lanes`. It orders none of their own accesses.
  void share_acquired(LaneMask lanes) {
    warp_.exchanges[lanes != ~LaneMask{0}] = {lanes, ++block_.time};
    if (warp_.lanes_differ) join_acquired(lanes);
    if ((warp_.newly_fenced & lanes) != 0) share_fences(lanes, 0, block_.time);
  }
  void fence(LaneMask lanes, LaneMask live, MemoryOrder order, Scope scope);

  // The two halves of a lane's strong access. The access itself comes after what it acquires and is
  // part of what it releases, so its race check goes between them. `launch` holds what has been
  // released to the whole device.
  void strong_read(uint32_t lane, const StrongAccess& access, const Releases& launch);
  void strong_write(uint32_t lane, const StrongAccess& access, Releases& launch);

  // What covers the loads that a flag set by `lane` releases, by the third allowance.
  SparseClock finished_loads(uint32_t lane);
  // After `strong_write`: calls visit(Snapshot&) for all that the write has released to `scope`.
  template <typename Visit>
  void for_each_release(uint32_t lane, const StrongAccess& access, Scope scope, Visit visit) const {
    if (scope > access.scope) return;
    if (block_.fences[scope]) visit(*block_.fences[scope]);
    if (warp_.threads.empty()) return;
    const ThreadOrder& own = warp_.threads[lane];
    if (own.fences[scope]) visit(*own.fences[scope]);
    for (const ThreadOrder::OwnRelease& release : own.releases) {
      if (release.location == access.bytes.begin && release.scope >= scope) {
        visit(*release.snapshot);
      }
    }
  }

  // A lane's strong read has found a release from outside the launch, for which it needs `scope`.
  // Such imports are numbered from 1, and each includes all before it.
  void import(uint32_t lane, const StrongAccess& access, uint32_t number, Scope scope);
  Imports imports_of(uint32_t lane) const;

  // The two halves of a barrier for part of a block. `release` gives what `lanes` have done and
  // acquired since the last barrier of the whole block, and so is of use only within the block.
  Released release(LaneMask lanes, LaneMask live);
  void acquire(LaneMask lanes, const Released& released);
  // An arrival at the cluster's barrier.
  Released release_to_cluster(LaneMask lanes, LaneMask live, MemoryOrder order);

 private:
  template <typename IsEnough>
  bool has_any(uint32_t lane, IsEnough is_enough) const {
    return block_.acquired.has_any(is_enough) ||
           (!warp_.threads.empty() && warp_.threads[lane].acquired.has_any(is_enough));
  }
  bool holds(SparseClock Acquired::*clock, Moment moment, uint32_t lane) const {
    return covers(block_.acquired.*clock, moment) ||
           (!warp_.threads.empty() && covers(warp_.threads[lane].acquired.*clock, moment));
  }

  ThreadOrder& thread_order(uint32_t lane);
  Snapshot take_snapshot(uint32_t lane, uint32_t time) const;
  void receive(uint32_t lane, const StrongAccess& access, const Acquired& released, Scope scope);
  void join_like_others(uint32_t lane, const Acquired& added);
  void read_in_cluster(uint32_t lane, const StrongAccess& access, const Releases& launch);
  void write_in_cluster(uint32_t lane, const StrongAccess& access, Releases& launch);
  void add_fences(uint32_t lane, Released& released) const;
  void take_fences(uint32_t lane, const Released& released);
  void acquire_pending(uint32_t lane, Scope scope);
  void remember_release(uint32_t lane, const StrongAccess& access);
  void share_pair_times(LaneMask lanes, uint32_t time);
  void share_fences(LaneMask lanes, uint32_t since, uint32_t time);
  void join_acquired(LaneMask lanes);

  BlockOrder& block_;
  WarpOrder& warp_;
  uint32_t index_;  // Of the warp in its block.
};

}  // namespace heddle::sim::order
