#include "sim/ptx/run/ordering.hpp"

#include <algorithm>

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

// A block's keys: one for each thread, one for each warp, and one for all of it.
constexpr uint32_t kFirstWarpKey = 1024;
constexpr uint32_t kBlockKey = 2047;
constexpr Address kLocationBytes = 4;

uint64_t key(uint32_t block, uint32_t member) {
  return uint64_t{block} * (kBlockKey + 1) + member;
}

bool knows(const SparseClock& knowledge, Moment moment) {
  if (knowledge.empty()) return false;
  return moment.time < knowledge.time_of(key(moment.block, kBlockKey)) ||
         moment.time < knowledge.time_of(key(moment.block, moment.thread)) ||
         moment.time < knowledge.time_of(key(moment.block, kFirstWarpKey + moment.thread / kLanes));
}

ThreadOrder& thread_order(Warp& warp, uint32_t lane) {
  warp.order.threads.resize(kLanes);
  warp.block.order.has_thread_orders = true;
  return warp.order.threads[lane];
}

Snapshot take_snapshot(Warp& warp, uint32_t lane, uint32_t time) {
  const BlockOrder& block = warp.block.order;
  Snapshot snapshot{time, block.barrier_time, warp.order.time, false, {}, block.known};
  if (!warp.order.threads.empty()) snapshot.known = warp.order.threads[lane].known;
  for (uint32_t other = 0; other < warp.order.pair_times.size(); ++other) {
    const uint32_t met = warp.order.pair_times[lane][other];
    if (met > std::max(warp.order.time, block.barrier_time)) {
      snapshot.known.learn(key(block.block, warp.thread(other)), met);
    }
  }
  return snapshot;
}

const SparseClock& spell_out(Snapshot& snapshot, const Warp& warp, uint32_t lane) {
  if (snapshot.time == 0 || std::exchange(snapshot.is_spelled_out, true)) return snapshot.known;
  const uint32_t block = warp.block.order.block;
  SparseClock own;
  own.learn(key(block, kBlockKey), snapshot.barrier_time);
  if (snapshot.warp_time > snapshot.barrier_time) {
    own.learn(key(block, kFirstWarpKey + warp.index), snapshot.warp_time);
  }
  own.learn(key(block, warp.thread(lane)), snapshot.time);
  snapshot.known.join(snapshot.known_to_block);
  snapshot.known.join(own);
  return snapshot.known;
}

// Makes each of `lanes` know when any of them has met the others.
void share_pair_times(Warp& warp, Mask lanes, uint32_t time) {
  warp.order.pair_times.resize(kLanes);
  std::array<uint32_t, kLanes> latest{};
  for (const uint32_t lane : each(lanes)) {
    for (uint32_t other = 0; other < kLanes; ++other) {
      latest[other] = std::max(latest[other], warp.order.pair_times[lane][other]);
    }
    latest[lane] = time;
  }
  for (const uint32_t lane : each(lanes)) warp.order.pair_times[lane] = latest;
}

}  // namespace

bool happens_before(Moment moment, const Warp& warp, uint32_t lane) {
  const BlockOrder& block = warp.block.order;
  if (moment.block == block.block) {
    if (moment.thread == warp.thread(lane) || moment.time < block.barrier_time) return true;
    if (moment.thread / kLanes == warp.index) {
      if (moment.time < warp.order.time) return true;
      const auto& pair_times = warp.order.pair_times;
      if (!pair_times.empty() && moment.time < pair_times[lane][moment.thread % kLanes]) {
        return true;
      }
    }
  }
  return knows(block.known, moment) ||
         (!warp.order.threads.empty() && knows(warp.order.threads[lane].known, moment));
}

void order_block(ThreadBlock& block) {
  BlockOrder& order = block.order;
  const uint32_t previous = std::exchange(order.barrier_time, ++order.time);
  block.races.forget();
  order.releases.clear();
  if (!std::exchange(order.has_thread_orders, false)) return;
  bool was_fenced = false;
  for (const auto& warp : block.warps) {
    for (ThreadOrder& thread : warp->order.threads) {
      order.known.join(std::exchange(thread.known, {}));
      was_fenced = was_fenced || thread.device_fence.time > previous;
    }
  }
  if (!was_fenced) return;
  order.fenced = order.known;
  order.fenced.learn(key(order.block, kBlockKey), order.barrier_time);
}

void order_lanes(Warp& warp, Mask lanes) {
  if (!warp.grid.checks_races) return;
  const uint32_t time = ++warp.block.order.time;
  const uint32_t previous = std::max(warp.order.time, warp.block.order.barrier_time);
  if ((warp.live & ~lanes) == 0) {
    warp.order.time = time;
  } else {
    share_pair_times(warp, lanes, time);
  }
  if (warp.order.threads.empty()) return;
  share_knowledge(warp, lanes);
  bool was_fenced = false;
  for (const uint32_t lane : each(lanes)) {
    was_fenced = was_fenced || warp.order.threads[lane].device_fence.time > previous;
  }
  for (const uint32_t lane : each(was_fenced ? lanes : 0)) {
    ThreadOrder& thread = warp.order.threads[lane];
    thread.block_fence = thread.device_fence = take_snapshot(warp, lane, time);
  }
}

void share_knowledge(Warp& warp, Mask lanes) {
  if (warp.order.threads.empty()) return;
  SparseClock shared;
  for (const uint32_t lane : each(lanes)) shared.join(warp.order.threads[lane].known);
  for (const uint32_t lane : each(shared.empty() ? 0 : lanes)) {
    warp.order.threads[lane].known = shared;
  }
}

void order_fence(Warp& warp, Mask lanes, MemoryOrder order, Scope scope) {
  if (!warp.grid.checks_races) return;
  const uint32_t time = ++warp.block.order.time;
  for (const uint32_t lane : each(lanes)) {
    ThreadOrder& thread = thread_order(warp, lane);
    if (acquires(order)) thread.known.join(std::exchange(thread.pending, {}));
    if (!releases(order)) continue;
    thread.block_fence = take_snapshot(warp, lane, time);
    if (scope != Scope::kBlock) thread.device_fence = thread.block_fence;
  }
}

void order_strong_read(Warp& warp, uint32_t lane, const MemoryUse& use, Releases& releases,
                       Address address) {
  if (releases.empty()) return;
  const auto entry = releases.find(address / kLocationBytes);
  if (entry == releases.end()) return;
  const Release& release = entry->second;
  ThreadOrder& thread = thread_order(warp, lane);
  SparseClock& learner = use.legacy || acquires(use.order) ? thread.known : thread.pending;
  if (use.scope != Scope::kBlock) learner.join(release.to_device);
  if (release.block == warp.block.order.block) learner.join(release.to_block);
}

void order_strong_write(Warp& warp, uint32_t lane, const MemoryUse& use, Releases& locations,
                        Address address) {
  BlockOrder& block = warp.block.order;
  SparseClock to_block;
  SparseClock to_device = block.fenced;
  if (releases(use.order)) {
    Snapshot snapshot = take_snapshot(warp, lane, ++block.time);
    to_block = to_device = spell_out(snapshot, warp, lane);
  } else if (!warp.order.threads.empty()) {
    ThreadOrder& thread = warp.order.threads[lane];
    to_device.join(spell_out(thread.device_fence, warp, lane));
    if (thread.block_fence.time > thread.device_fence.time || use.scope == Scope::kBlock) {
      to_block = spell_out(thread.block_fence, warp, lane);
    }
  }
  if (use.scope == Scope::kBlock) to_device = {};
  // A store begins a new release sequence, and a read-modify-write continues the present one.
  if (!use.reads && !locations.empty()) locations.erase(address / kLocationBytes);
  if (to_block.empty() && to_device.empty()) return;
  Release& release = locations[address / kLocationBytes];
  release.to_device.join(to_device);
  if (to_block.empty()) return;
  if (std::exchange(release.block, block.block) != block.block) release.to_block = {};
  release.to_block.join(to_block);
}

SparseClock knowledge_of(Warp& warp, Mask lanes) {
  SparseClock result;
  if (!warp.grid.checks_races) return result;
  BlockOrder& block = warp.block.order;
  ++block.time;
  if (lanes == warp.live) result.learn(key(block.block, kFirstWarpKey + warp.index), block.time);
  for (const uint32_t lane : each(lanes)) {
    if (lanes != warp.live) result.learn(key(block.block, warp.thread(lane)), block.time);
    if (!warp.order.threads.empty()) result.join(warp.order.threads[lane].known);
  }
  return result;
}

void acquire(Warp& warp, Mask lanes, const SparseClock& knowledge) {
  if (knowledge.empty()) return;
  for (const uint32_t lane : each(lanes)) thread_order(warp, lane).known.join(knowledge);
}

}  // namespace heddle::sim::ptx
