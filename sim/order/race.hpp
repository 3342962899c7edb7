// What the three access histories share: the rule for when two accesses conflict, and the record of
// a race.
//
// Two accesses race if they touch a common byte, conflict, and neither happens before the other. A
// history remembers enough of the past to find an earlier access that a new one races with:
//   - WordHistory is for host memory, where most accesses are single words;
//   - RangeHistory is for device memory between kernels and copies, which touch long ranges;
//   - WarpHistory is for the threads of one launch, which touch memory 32 at a time.
// A history only finds races. Whether one is reported, and in what words, is up to its detector.
#pragma once

#include "sim/base/access.hpp"
#include "sim/base/ids.hpp"

namespace heddle::sim::order {

// Whether two accesses to one byte need an order between them.
constexpr bool conflict(Access first, Access second) {
  return (writes(first) || writes(second)) && !(is_atomic(first) && is_atomic(second));
}

// Whether everything that conflicts with `earlier` also conflicts with `later`. If so, and
// `earlier` happens before `later`, a history may forget `earlier` and miss no first race.
constexpr bool supersedes(Access later, Access earlier) {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

// A race, as seen from the later of its two accesses. `Record` is what the history keeps of an
// access: who made it, when, at which site, and an `access` member for its kind.
template <typename Record>
struct Race {
  Record earlier;
  Range bytes;  // Some of the bytes that both accesses touch.
};

// An access by a thread or a stream, without its place in memory.
struct AgentAccess {
  Epoch epoch;
  Access access = Access::kRead;
  SiteId site = SiteId::kNone;

  bool operator==(const AgentAccess&) const = default;
};

}  // namespace heddle::sim::order
