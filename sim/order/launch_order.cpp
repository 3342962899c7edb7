#include "sim/order/launch_order.hpp"

#include <algorithm>
#include <bit>

namespace heddle::sim::order {
namespace {

// A relaxed store continues its thread's release of a location, if that is among its latest.
constexpr size_t kMostOwnReleases = 8;
// A wait on an mbarrier makes two.
constexpr size_t kRememberedJoins = 2;

template <typename Function>
void for_each_lane(LaneMask lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(static_cast<uint32_t>(std::countr_zero(lanes)));
}

}  // namespace

void Snapshot::add_own_times(SparseClock& clock, bool as_warp) const {
  if (is_joint_) return;
  const uint64_t warp = warp_key(moment_.block, moment_.thread / kWarpLanes);
  clock.raise(block_key(moment_.block), barrier_time_);
  if (as_warp) return clock.raise(warp, moment_.time);
  if (warp_time_ > barrier_time_) clock.raise(warp, warp_time_);
  clock.raise(thread_key(moment_.block, moment_.thread), moment_.time);
}

const Acquired& Snapshot::to_block() {
  if (std::exchange(has_own_times_, true)) return by_thread_;
  SparseClock own;
  add_own_times(own, false);
  by_thread_.ordered.join(own);
  by_thread_.loaded.join(own);
  return by_thread_;
}

const SparseClock& Snapshot::to_device() {
  if (!to_device_.empty()) return to_device_;
  to_device_ = by_block_;
  to_device_.join(seen_by_block_);
  to_device_.join(by_thread_.seen);
  to_device_.join(to_block().ordered);
  return to_device_;
}

void Snapshot::add_to(SparseClock& clock) const {
  for (const auto* part : {&by_block_, &seen_by_block_, &by_thread_.ordered, &by_thread_.seen}) {
    clock.join(*part);
  }
  add_own_times(clock, is_of_whole_warp_);
}

void BlockOrder::gather(WarpOrder& warp, uint32_t since, ByScope<SparseClock>& fenced) {
  warp.lanes_differ = false;
  for (ThreadOrder& thread : warp.threads) {
    acquired.join(std::exchange(thread.acquired, {}));
    for (const Scope scope : kScopesBeyondBlock) {
      const SnapshotPointer& fence = thread.fences[scope];
      if (fence && fence->moment_.time > since) fence->add_to(fenced[scope]);
    }
  }
}

void BlockOrder::adopt(ByScope<SparseClock>& fenced) {
  for (const Scope scope : kScopes) {
    if (fenced[scope].empty()) continue;
    if (fences[scope]) fences[scope]->add_to(fenced[scope]);
    fences[scope] = std::make_shared<Snapshot>();
    fences[scope]->is_joint_ = true;
    fences[scope]->by_thread_.ordered = std::move(fenced[scope]);
  }
}

ThreadOrder& WarpView::thread_order(uint32_t lane) {
  warp_.threads.resize(kWarpLanes);
  block_.has_thread_orders = true;
  return warp_.threads[lane];
}

Snapshot WarpView::take_snapshot(uint32_t lane, uint32_t time) const {
  Snapshot snapshot;
  snapshot.moment_ = {block(), thread(lane), time};
  snapshot.barrier_time_ = block_.barrier_time;
  snapshot.warp_time_ = warp_.time;
  snapshot.by_block_ = block_.acquired.ordered;
  snapshot.seen_by_block_ = block_.acquired.seen;
  if (!warp_.threads.empty()) snapshot.by_thread_ = warp_.threads[lane].acquired;
  for (uint32_t other = 0; other < warp_.pair_times.size(); ++other) {
    const uint32_t met = warp_.pair_times[lane][other];
    if (met > std::max(warp_.time, block_.barrier_time)) {
      snapshot.by_thread_.ordered.raise(thread_key(block(), thread(other)), met);
    }
  }
  return snapshot;
}

SparseClock WarpView::past_of(LaneMask lanes, LaneMask live) {
  SparseClock past;
  const uint32_t time = ++block_.time;
  for_each_lane(lanes, [&](uint32_t lane) {
    Snapshot snapshot = take_snapshot(lane, time);
    snapshot.is_of_whole_warp_ = lanes == live;
    snapshot.add_to(past);
  });
  return past;
}

// `lanes` meet at `time`, and each learns when any of them last met the warp's other lanes.
void WarpView::share_pair_times(LaneMask lanes, uint32_t time) {
  warp_.pair_times.resize(kWarpLanes);
  std::array<uint32_t, kWarpLanes> latest{};
  for_each_lane(lanes, [&](uint32_t lane) {
    for (uint32_t other = 0; other < kWarpLanes; ++other) {
      latest[other] = std::max(latest[other], warp_.pair_times[lane][other]);
    }
    latest[lane] = time;
  });
  for_each_lane(lanes, [&](uint32_t lane) { warp_.pair_times[lane] = latest; });
}

// `lanes` meet at `time`, and the fences that any has made after `since` then serve them all.
void WarpView::share_fences(LaneMask lanes, uint32_t since, uint32_t time) {
  warp_.newly_fenced &= ~lanes;
  for (const Scope scope : kScopes) {
    if (scope == Scope::kCluster && block_.cluster == nullptr) continue;
    bool is_new = false;
    for_each_lane(lanes, [&](uint32_t lane) {
      const SnapshotPointer& fence = warp_.threads[lane].fences[scope];
      is_new = is_new || (fence && fence->moment_.time > since);
    });
    if (!is_new) return;
    const auto joint = std::make_shared<Snapshot>();
    joint->moment_.time = time;
    joint->is_joint_ = true;
    for_each_lane(lanes, [&](uint32_t lane) {
      const SnapshotPointer own = std::exchange(thread_order(lane).fences[scope], joint);
      if (own) own->add_to(joint->by_thread_.ordered);
    });
  }
}

void WarpView::add_fences(uint32_t lane, Released& released) const {
  if (warp_.threads.empty()) return;
  for (const Scope scope : kScopesBeyondBlock) {
    if (const SnapshotPointer& own = warp_.threads[lane].fences[scope]) {
      own->add_to(released.fenced[scope]);
    }
  }
}

void WarpView::take_fences(uint32_t lane, const Released& released) {
  for (const Scope scope : kScopesBeyondBlock) {
    if (released.fenced[scope].empty()) continue;
    SnapshotPointer& own = thread_order(lane).fences[scope];
    SparseClock all;
    if (own) own->add_to(all);
    all.join(released.fenced[scope]);
    if (own && all.shares_all_with(own->by_thread_.ordered)) continue;
    own = std::make_shared<Snapshot>();
    own->moment_.time = ++block_.time;
    own->is_joint_ = true;
    own->by_thread_.ordered = std::move(all);
  }
}

bool WarpView::has_loaded(Moment load, uint32_t lane) const {
  if (load.block != block()) return holds(&Acquired::loaded, load, lane);
  const LaneMask both = LaneMask{1} << lane | LaneMask{1} << load.thread % kWarpLanes;
  return load.thread / kWarpLanes == index_ &&
         std::ranges::any_of(warp_.exchanges, [&](const WarpOrder::Exchange& exchange) {
           return load.time < exchange.time && (exchange.lanes & both) == both;
         });
}

bool WarpView::lacks_only_fence(Moment moment, uint32_t lane) const {
  return std::ranges::any_of(kScopes, [&](Scope scope) {
    return covers(block_.acquired.pending[scope], moment) ||
           (!warp_.threads.empty() && covers(warp_.threads[lane].acquired.pending[scope], moment));
  });
}

void WarpView::join_acquired(LaneMask lanes) {
  Acquired shared;
  for_each_lane(lanes, [&](uint32_t lane) { shared.join(warp_.threads[lane].acquired); });
  for_each_lane(lanes, [&](uint32_t lane) { warp_.threads[lane].acquired = shared; });
  if (lanes == ~LaneMask{0}) warp_.lanes_differ = false;
}

void WarpView::synchronize(LaneMask lanes, LaneMask live) {
  const uint32_t time = ++block_.time;
  const uint32_t previous = std::max(warp_.time, block_.barrier_time);
  if ((live & ~lanes) == 0) {
    warp_.time = time;
  } else {
    share_pair_times(lanes, time);
  }
  if (warp_.lanes_differ) join_acquired(lanes);
  if (!warp_.threads.empty()) share_fences(lanes, previous, time);
}

void WarpView::acquire_pending(uint32_t lane, Scope scope) {
  Acquired& own = thread_order(lane).acquired;
  for (const Scope needed : kScopes) {
    if (needed > scope) break;
    for (const Acquired* holder : {&block_.acquired, &own}) {
      if (holder->pending[needed].empty()) continue;
      own.ordered.join(holder->pending[needed]);
      warp_.lanes_differ = true;
    }
    own.pending[needed] = {};
  }
}

void WarpView::fence(LaneMask lanes, LaneMask live, MemoryOrder order, Scope scope) {
  const uint32_t time = ++block_.time;
  for_each_lane(lanes, [&](uint32_t lane) {
    if (acquires(order)) acquire_pending(lane, scope);
    if (!releases(order)) return;
    const auto snapshot = std::make_shared<Snapshot>(take_snapshot(lane, time));
    snapshot->is_of_whole_warp_ = lanes == live;
    warp_.newly_fenced |= lanes;
    for (const Scope served : kScopes) {
      if (served == Scope::kCluster && block_.cluster == nullptr) continue;
      if (served <= scope) thread_order(lane).fences[served] = snapshot;
    }
  });
}

void WarpView::join_like_others(uint32_t lane, const Acquired& added) {
  Acquired& own = thread_order(lane).acquired;
  for (const WarpOrder::Join& join : warp_.joins) {
    if (!join.before.shares_all_with(own) || !join.added.shares_all_with(added)) continue;
    own = join.after;
    return;
  }
  if (warp_.joins.size() == kRememberedJoins) warp_.joins.erase(warp_.joins.begin());
  WarpOrder::Join& join = warp_.joins.emplace_back(WarpOrder::Join{own, added});
  own.join(added);
  join.after = own;
}

// The read has found `released`, from a thread that only `scope` or a wider one holds.
void WarpView::receive(uint32_t lane, const StrongAccess& access, const Acquired& released,
                       Scope scope) {
  ThreadOrder& own = thread_order(lane);
  warp_.lanes_differ = true;
  // The threads of a block share one cache, so between them no line is stale.
  if (acquires(access.order) || (access.is_trusted && scope == Scope::kBlock)) {
    return access.is_mbarrier ? join_like_others(lane, released) : own.acquired.join(released);
  }
  own.last_relaxed_read = access.bytes.begin;
  own.acquired.join({{}, released.seen, released.loaded, released.pending, released.executed});
  own.acquired.pending[scope].join(released.ordered);
  if (access.is_trusted) own.acquired.seen.join(released.ordered);
}

void WarpView::strong_read(uint32_t lane, const StrongAccess& access, const Releases& launch) {
  if (acquires(access.order) && !warp_.threads.empty() &&
      warp_.threads[lane].last_relaxed_read == access.bytes.begin) {
    acquire_pending(lane, access.scope);
  }
  block_.releases.for_each_overlapping(access.bytes, [&](const Releases::Location& location) {
    // Another block's store may have ended the sequence.
    if (!access.is_shared && launch.sequence_at(location.bytes.begin) != location.sequence) return;
    receive(lane, access, location.released, Scope::kBlock);
    take_fences(lane, location.released);
  });
  if (block_.cluster != nullptr) read_in_cluster(lane, access, launch);
  if (access.scope < Scope::kDevice) return;
  launch.for_each_overlapping(access.bytes, [&](const Releases::Location& location) {
    receive(lane, access, location.released, Scope::kDevice);
  });
}

void WarpView::import(uint32_t lane, const StrongAccess& access, uint32_t number, Scope scope) {
  Acquired released;
  released.ordered.raise(kImportKey, number);
  receive(lane, access, released, scope);
}

Imports WarpView::imports_of(uint32_t lane) const {
  const auto latest = [&](SparseClock Acquired::*clock) {
    const uint32_t own =
        warp_.threads.empty() ? 0 : (warp_.threads[lane].acquired.*clock).time_of(kImportKey);
    return std::max(own, (block_.acquired.*clock).time_of(kImportKey));
  };
  const uint32_t ordered = latest(&Acquired::ordered);
  return {ordered, std::max(ordered, latest(&Acquired::seen))};
}

void WarpView::remember_release(uint32_t lane, const StrongAccess& access) {
  std::vector<ThreadOrder::OwnRelease>& own = thread_order(lane).releases;
  std::erase_if(own, [&](const ThreadOrder::OwnRelease& old) {
    return old.location == access.bytes.begin && old.scope <= access.scope;
  });
  if (own.size() == kMostOwnReleases) own.erase(own.begin());
  own.push_back({access.bytes.begin, access.scope,
                 std::make_shared<Snapshot>(take_snapshot(lane, ++block_.time))});
}

void WarpView::strong_write(uint32_t lane, const StrongAccess& access, Releases& launch) {
  if (releases(access.order)) remember_release(lane, access);
  if (!access.reads) {
    block_.releases.erase(access.bytes);
    if (!access.is_shared) launch.erase(access.bytes);
  }
  for_each_release(lane, access, Scope::kBlock, [&](Snapshot& snapshot) {
    // The block's own threads have all that came before its last barrier.
    if (snapshot.moment_.time < block_.barrier_time) return;
    Releases::Location& own = block_.releases.at(access.bytes);
    const uint64_t sequence = access.is_shared ? own.sequence : launch.at(access.bytes).sequence;
    if (std::exchange(own.sequence, sequence) != sequence) own.released = {};
    own.released.Acquired::join(snapshot.to_block());
    if (access.is_shared) add_fences(lane, own.released);
  });
  if (block_.cluster != nullptr) write_in_cluster(lane, access, launch);
  for_each_release(lane, access, Scope::kDevice, [&](Snapshot& snapshot) {
    launch.at(access.bytes).released.ordered.join(snapshot.to_device());
  });
}

SparseClock WarpView::finished_loads(uint32_t lane) {
  block_.acquired.loaded.raise(block_key(block()), block_.barrier_time);
  SparseClock loaded = block_.acquired.loaded;
  if (warp_.time > block_.barrier_time) loaded.raise(warp_key(block(), index_), warp_.time);
  if (!warp_.threads.empty()) loaded.join(warp_.threads[lane].acquired.loaded);
  return loaded;
}

Released WarpView::release(LaneMask lanes, LaneMask live) {
  Released released;
  const uint32_t time = ++block_.time;
  if (lanes == live) released.ordered.raise(warp_key(block(), index_), time);
  for_each_lane(lanes, [&](uint32_t lane) {
    if (lanes != live) released.ordered.raise(thread_key(block(), thread(lane)), time);
  });
  released.loaded = released.ordered;
  for_each_lane(warp_.threads.empty() ? 0 : lanes, [&](uint32_t lane) {
    released.Acquired::join(warp_.threads[lane].acquired);
    add_fences(lane, released);
  });
  return released;
}

void WarpView::acquire(LaneMask lanes, const Released& released) {
  if (released.ordered.empty() && released.executed.empty()) return;
  warp_.lanes_differ = warp_.lanes_differ || lanes != ~LaneMask{0};
  for_each_lane(lanes, [&](uint32_t lane) {
    join_like_others(lane, released);
    take_fences(lane, released);
  });
}

}  // namespace heddle::sim::order
