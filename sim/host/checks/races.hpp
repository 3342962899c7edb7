// The detector of races in host memory, among threads and streams.
//
// It feeds each access to an order::WordHistory, drops the races that are excused, and words the
// others as findings. While races are ignored, it tells the search where they are instead.
#pragma once

#include <cstddef>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/core/agent.hpp"
#include "sim/core/world.hpp"
#include "sim/order/word_history.hpp"

namespace heddle::sim::checks {

// The detector's state. It is in this header only so that `check_race_quickly` can be inlined.
struct HostRaceState {
  order::WordHistory history;
  std::vector<Address> lowest_in_stack;  // By stack slot: the lowest page that has a history.
  std::vector<Range> excused;
  bool (*is_intended)(Address) = nullptr;
};

// Compares an access with the earlier ones to the same bytes, and remembers it.
void check_race(const Agent& agent, Range range, Access access, SiteId site);

// Returns true if it has done all that `check_race` would for an access with no site. It calls no
// function, so it may run outside the simulator. `access` must not be an atomic write.
[[gnu::always_inline]] inline bool check_race_quickly(const Agent& agent, Address address,
                                                      uint64_t size, Access access) {
  return state<HostRaceState>().history.try_add(address, size, access, agent);
}

// Freeing a block conflicts with every earlier access to it. The heap's checks find later ones.
void check_free(const Agent& agent, Range range, SiteId site);

// For memory that is about to be reused: its past accesses race with nothing from now on.
void forget_accesses(Range range);
void forget_stack_accesses(size_t slot);

// Races in `range` are intended, as in the standard streams, and are not reported.
void excuse_races(Range range);
// The same for memory that is recognised only once it races. A second call replaces the test.
void excuse_races_where(bool (*is_intended)(Address));

}  // namespace heddle::sim::checks
