// How a SparseClock stands for a moment of one launch.
//
// It has a key for each thread, one for each warp, and one for each whole block. A time under a
// warp's or a block's key holds for all of its threads.
#pragma once

#include <cstdint>

#include "sim/order/sparse_clock.hpp"

namespace heddle::sim::order {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxBlockThreads = 1024;
using LaneMask = uint32_t;  // A bit for each lane of a warp.

// When a thread did something, by the time of its block.
struct Moment {
  uint32_t block = 0;
  uint32_t thread = 0;
  uint32_t time = 0;
};

inline constexpr uint32_t kKeysPerBlock = 2 * kMaxBlockThreads;
// Its "time" is the number of the latest import from outside the launch.
inline constexpr uint64_t kImportKey = uint64_t{kKeysPerBlock} << 32;

// Its "time" is how many of the copies that signal an mbarrier are known to have ended.
constexpr uint64_t mbarrier_key(uint32_t block, uint32_t offset) {
  return uint64_t{1} << 60 | uint64_t{block} << 24 | offset;
}

constexpr uint64_t thread_key(uint32_t block, uint32_t thread) {
  return uint64_t{block} * kKeysPerBlock + thread;
}

constexpr uint64_t warp_key(uint32_t block, uint32_t warp) {
  return thread_key(block, kMaxBlockThreads + warp);
}

constexpr uint64_t block_key(uint32_t block) {
  return thread_key(block, kKeysPerBlock - 1);
}

inline bool covers(const SparseClock& clock, Moment moment) {
  return !clock.empty() &&
         (moment.time < clock.time_of(block_key(moment.block)) ||
          moment.time < clock.time_of(thread_key(moment.block, moment.thread)) ||
          moment.time < clock.time_of(warp_key(moment.block, moment.thread / kWarpLanes)));
}

// Calls visit(warp, lanes, time) for each group of the block's threads that `clock` has a time for.
template <typename Visit>
void for_each_group(const SparseClock& clock, uint32_t block, uint32_t warps, Visit visit) {
  clock.for_each(thread_key(block, 0), block_key(block), [&](uint64_t key, uint32_t time) {
    const auto place = static_cast<uint32_t>(key % kKeysPerBlock);
    if (place < kMaxBlockThreads) {
      visit(place / kWarpLanes, LaneMask{1} << place % kWarpLanes, time);
    } else if (key != block_key(block)) {
      visit(place - kMaxBlockThreads, ~LaneMask{0}, time);
    } else {
      for (uint32_t warp = 0; warp < warps; ++warp) visit(warp, ~LaneMask{0}, time);
    }
  });
}

}  // namespace heddle::sim::order
