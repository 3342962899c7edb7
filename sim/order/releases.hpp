// What the threads of one launch pass to each other through atomic variables. launch_order.hpp has
// the rules.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "sim/base/access.hpp"
#include "sim/order/sparse_clock.hpp"

namespace heddle::sim::order {

// The threads that a fence or an atomic access can synchronise with. Each includes the one before.
enum class Scope : uint8_t { kBlock, kCluster, kDevice, kSystem };
inline constexpr std::array kScopes = {Scope::kBlock, Scope::kCluster, Scope::kDevice,
                                       Scope::kSystem};
inline constexpr std::array kScopesBeyondBlock = {Scope::kCluster, Scope::kDevice, Scope::kSystem};

template <typename T>
struct ByScope : std::array<T, kScopes.size()> {
  T& operator[](Scope scope) { return this->data()[static_cast<size_t>(scope)]; }
  const T& operator[](Scope scope) const { return this->data()[static_cast<size_t>(scope)]; }
};

// The accesses of other threads that a thread, or a whole block, has learnt of.
struct Acquired {
  void join(const Acquired& other) {
    ordered.join(other.ordered);
    seen.join(other.seen);
    loaded.join(other.loaded);
    for (const Scope scope : kScopes) pending[scope].join(other.pending[scope]);
    executed.join(other.executed);
  }

  // True only if the two are equal, and always for copies of one.
  bool shares_all_with(const Acquired& other) const {
    return ordered.shares_all_with(other.ordered) && seen.shares_all_with(other.seen) &&
           loaded.shares_all_with(other.loaded) && executed.shares_all_with(other.executed) &&
           std::ranges::equal(pending, other.pending, &SparseClock::shares_all_with);
  }

  // Whether is_enough(clock) for any clock that shows its accesses to have been carried out.
  template <typename IsEnough>
  bool has_any(IsEnough is_enough) const {
    return is_enough(ordered) || is_enough(seen) || is_enough(executed) ||
           std::ranges::any_of(pending, is_enough);
  }

  SparseClock ordered;  // By the rules of PTX.
  SparseClock seen;     // Their flag was seen without a fence, which a GPU mostly forgives.
  // Only for loads: they had their values before their block set a flag that was seen.
  SparseClock loaded;
  // Their flag was seen by a relaxed read, so a fence of this scope or a wider one orders them.
  ByScope<SparseClock> pending;
  // Within a cluster: they came before a signal that releases nothing to other blocks.
  SparseClock executed;
};

struct Released : Acquired {
  void join(const Released& other) {
    Acquired::join(other);
    for (const Scope scope : kScopes) fenced[scope].join(other.fenced[scope]);
  }

  // Within a block: what came before the releasing threads' fences, which serve the others too.
  ByScope<SparseClock> fenced;
};

// What has been released at each location. A location is the bytes of one strong write.
class Releases {
 public:
  struct Location {
    Range bytes;
    uint64_t sequence = 0;  // Which release sequence of the location this is part of.
    Released released;
  };

  bool empty() const { return locations_.empty(); }
  void clear() { locations_.clear(); }

  // A new location gets a new sequence.
  Location& at(Range bytes) {
    const auto [entry, is_new] = locations_.try_emplace(bytes.begin);
    if (is_new) entry->second.sequence = ++sequences_;
    entry->second.bytes = bytes;
    return entry->second;
  }
  // 0 if there is no such location.
  uint64_t sequence_at(Address begin) const {
    const auto entry = locations_.find(begin);
    return entry != locations_.end() ? entry->second.sequence : 0;
  }
  // Ends the release sequences that begin in `bytes`.
  void erase(Range bytes) {
    if (empty()) return;
    locations_.erase(locations_.lower_bound(bytes.begin), locations_.lower_bound(bytes.end));
  }
  // A GPU lets one wide load poll several narrow flags, and a narrow one a part of a wide flag.
  template <typename Visit>
  void for_each_overlapping(Range bytes, Visit visit) const {
    if (empty()) return;
    for (auto next = locations_.lower_bound(bytes.begin / kWidest * kWidest);
         next != locations_.end() && next->first < bytes.end; ++next) {
      if (next->second.bytes.overlaps(bytes)) visit(next->second);
    }
  }

 private:
  static constexpr Address kWidest = 32;

  std::map<Address, Location> locations_;
  uint64_t sequences_ = 0;
};

}  // namespace heddle::sim::order
