// The latest stores to one atomic variable, in modification order: the one order in which all
// threads see them. A store may take a place before others that were executed earlier.
//
// Memory always holds the value of the last one. The first one counts as seen by every thread, so
// forgetting old stores only takes choices away.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/order/vector_clock.hpp"

namespace heddle::sim::order {

using AtomicValue = unsigned __int128;

struct Store {
  AtomicValue value = 0;
  uint64_t serial = 0;  // Its number among all atomic operations, in the order of execution.
  uint64_t rank = 0;    // Rises along the modification order. It is even; reads take the next.
  uint64_t time = 0;    // In virtual nanoseconds.
  Epoch writer{};       // Unset for the value that the history began with.
  SiteId site = SiteId::kNone;
  uint8_t misses = 0;            // How many later operations have acted as if it were not there.
  bool is_update = false;        // It read the store before it, so nothing can come between them.
  bool is_overtaken = false;     // A later store has taken a place before it.
  VectorClock released{};        // What an acquiring read of it joins.
  std::vector<Epoch> readers{};  // Only those that no earlier access to it happens before.

  bool is_seen_by(const VectorClock& clock) const {
    return clock.covers(writer) ||
           std::ranges::any_of(readers, [&](Epoch reader) { return clock.covers(reader); });
  }
};

class StoreHistory {
 public:
  // At least this many stores are kept. They are dropped in batches, which costs less.
  static constexpr size_t kKept = 8;

  size_t size() const { return stores_.size(); }
  // `age` counts back from the newest store, which is 0.
  Store& at(size_t age) { return stores_[stores_.size() - 1 - age]; }
  const Store& at(size_t age) const { return stores_[stores_.size() - 1 - age]; }

  // Forgets all stores, and begins again with one that every thread has seen.
  void restart(AtomicValue value, uint64_t serial, VectorClock released) {
    stores_.clear();
    stores_.push_back({.value = value,
                       .serial = serial,
                       .rank = 2 * serial * kRankStep,
                       .released = std::move(released)});
  }

  // Whether a new store can come right after this one, which is not the newest.
  bool has_room_after(size_t age) const {
    return !at(age - 1).is_update && at(age - 1).rank - at(age).rank >= 4;
  }
  uint64_t rank_after(size_t age, uint64_t serial) const {
    if (age == 0) return (2 * serial + 1) * kRankStep;
    return at(age).rank + (at(age - 1).rank - at(age).rank) / 4 * 2;
  }

  void insert_after(size_t age, Store&& store) {
    stores_.insert(stores_.end() - age, std::move(store));
    if (stores_.size() == 2 * kKept) stores_.erase(stores_.begin(), stores_.begin() + kKept);
  }

 private:
  static constexpr uint64_t kRankStep = 1 << 20;  // Leaves room for stores in between.

  std::vector<Store> stores_;
};

}  // namespace heddle::sim::order
