#include "sim/order/launch_order.hpp"

#include <algorithm>
#include <bit>

namespace heddle::sim::order {
namespace {

// A sparse clock has a key for each thread, one for each warp, and one for each whole block. A time
// under a warp's or a block's key holds for all of its threads.
constexpr uint32_t kKeysPerBlock = 2 * kMaxBlockThreads;

uint64_t thread_key(uint32_t block, uint32_t thread) {
  return uint64_t{block} * kKeysPerBlock + thread;
}

uint64_t warp_key(uint32_t block, uint32_t warp) {
  return thread_key(block, kMaxBlockThreads + warp);
}

uint64_t block_key(uint32_t block) {
  return thread_key(block, kKeysPerBlock - 1);
}

Address location_of(const StrongAccess& access) {
  return access.address / sizeof(uint32_t);
}

template <typename Function>
void for_each_lane(LaneMask lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(static_cast<uint32_t>(std::countr_zero(lanes)));
}

}  // namespace

void BlockOrder::fence_at_barrier() {
  fenced = acquired;
  fenced.raise(block_key(block), barrier_time);
}

bool WarpView::covers(const SparseClock& clock, Moment moment) {
  if (clock.empty()) return false;
  return moment.time < clock.time_of(block_key(moment.block)) ||
         moment.time < clock.time_of(thread_key(moment.block, moment.thread)) ||
         moment.time < clock.time_of(warp_key(moment.block, moment.thread / kWarpLanes));
}

ThreadOrder& WarpView::thread_order(uint32_t lane) {
  warp_.threads.resize(kWarpLanes);
  block_.has_thread_orders = true;
  return warp_.threads[lane];
}

FenceSnapshot WarpView::take_snapshot(uint32_t lane, uint32_t time) const {
  FenceSnapshot snapshot{time, block_.barrier_time, warp_.time, false, {}, block_.acquired};
  if (!warp_.threads.empty()) snapshot.clock = warp_.threads[lane].acquired;
  for (uint32_t other = 0; other < warp_.pair_times.size(); ++other) {
    const uint32_t met = warp_.pair_times[lane][other];
    if (met > std::max(warp_.time, block_.barrier_time)) {
      snapshot.clock.raise(thread_key(block(), thread(other)), met);
    }
  }
  return snapshot;
}

const SparseClock& WarpView::clock_of(FenceSnapshot& snapshot, uint32_t lane) const {
  if (snapshot.time == 0 || std::exchange(snapshot.is_joined, true)) return snapshot.clock;
  SparseClock own;
  own.raise(block_key(block()), snapshot.barrier_time);
  if (snapshot.warp_time > snapshot.barrier_time) {
    own.raise(warp_key(block(), index_), snapshot.warp_time);
  }
  own.raise(thread_key(block(), thread(lane)), snapshot.time);
  snapshot.clock.join(snapshot.acquired_by_block);
  snapshot.clock.join(own);
  return snapshot.clock;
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

void WarpView::join_acquired(LaneMask lanes) {
  SparseClock shared;
  for_each_lane(lanes, [&](uint32_t lane) { shared.join(warp_.threads[lane].acquired); });
  if (shared.empty()) return;
  for_each_lane(lanes, [&](uint32_t lane) { warp_.threads[lane].acquired = shared; });
}

void WarpView::synchronize(LaneMask lanes, LaneMask live) {
  const uint32_t time = ++block_.time;
  const uint32_t previous = std::max(warp_.time, block_.barrier_time);
  if ((live & ~lanes) == 0) {
    warp_.time = time;
  } else {
    share_pair_times(lanes, time);
  }
  if (warp_.threads.empty()) return;
  join_acquired(lanes);
  bool was_fenced = false;
  for_each_lane(lanes, [&](uint32_t lane) {
    was_fenced = was_fenced || warp_.threads[lane].device_fence.time > previous;
  });
  if (!was_fenced) return;
  for_each_lane(lanes, [&](uint32_t lane) {
    ThreadOrder& own = warp_.threads[lane];
    own.block_fence = own.device_fence = take_snapshot(lane, time);
  });
}

void WarpView::fence(LaneMask lanes, MemoryOrder order, Scope scope) {
  const uint32_t time = ++block_.time;
  for_each_lane(lanes, [&](uint32_t lane) {
    ThreadOrder& own = thread_order(lane);
    if (acquires(order)) own.acquired.join(std::exchange(own.to_acquire, {}));
    if (!releases(order)) return;
    own.block_fence = take_snapshot(lane, time);
    if (scope != Scope::kBlock) own.device_fence = own.block_fence;
  });
}

void WarpView::strong_read(uint32_t lane, const StrongAccess& access, const Releases& locations) {
  if (locations.empty()) return;
  const auto entry = locations.find(location_of(access));
  if (entry == locations.end()) return;
  const Release& released = entry->second;
  ThreadOrder& own = thread_order(lane);
  SparseClock& into =
      access.always_acquires || acquires(access.order) ? own.acquired : own.to_acquire;
  if (access.scope != Scope::kBlock) into.join(released.to_device);
  if (released.block == block()) into.join(released.to_block);
}

void WarpView::strong_write(uint32_t lane, const StrongAccess& access, Releases& locations) {
  SparseClock to_block;
  SparseClock to_device = block_.fenced;
  if (releases(access.order)) {
    FenceSnapshot snapshot = take_snapshot(lane, ++block_.time);
    to_block = to_device = clock_of(snapshot, lane);
  } else if (!warp_.threads.empty()) {
    ThreadOrder& own = warp_.threads[lane];
    to_device.join(clock_of(own.device_fence, lane));
    if (own.block_fence.time > own.device_fence.time || access.scope == Scope::kBlock) {
      to_block = clock_of(own.block_fence, lane);
    }
  }
  if (access.scope == Scope::kBlock) to_device = {};
  // A store begins a new release sequence, and a read-modify-write continues the present one.
  if (!access.reads && !locations.empty()) locations.erase(location_of(access));
  if (to_block.empty() && to_device.empty()) return;
  Release& released = locations[location_of(access)];
  released.to_device.join(to_device);
  if (to_block.empty()) return;
  if (std::exchange(released.block, block()) != block()) released.to_block = {};
  released.to_block.join(to_block);
}

SparseClock WarpView::release(LaneMask lanes, LaneMask live) {
  SparseClock released;
  const uint32_t time = ++block_.time;
  if (lanes == live) released.raise(warp_key(block(), index_), time);
  for_each_lane(lanes, [&](uint32_t lane) {
    if (lanes != live) released.raise(thread_key(block(), thread(lane)), time);
    if (!warp_.threads.empty()) released.join(warp_.threads[lane].acquired);
  });
  return released;
}

void WarpView::acquire(LaneMask lanes, const SparseClock& released) {
  if (released.empty()) return;
  for_each_lane(lanes, [&](uint32_t lane) { thread_order(lane).acquired.join(released); });
}

}  // namespace heddle::sim::order
