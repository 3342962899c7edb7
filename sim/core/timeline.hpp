// Records the timeline of one detailed execution. While it is off, each hook is one branch.
//
// Ordering is read off the vector clocks, so whatever orders two agents gets its arrow with no hook
// of its own. Nothing here may steer the execution.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "sim/core/agent.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim::timeline {

namespace detail {
inline bool on = false;
}  // namespace detail

inline bool is_on() {
  return detail::on;
}

void start();
void stop();

// The hooks, to be called only while it is on.
void on_step(const Agent& agent);
// The running stream has all that this piece of work waited for.
void on_work(std::string_view description, SiteId site);
// Its event and its site are filled in here.
void on_memory(Timeline::MemoryChange change);

// Of the execution that has just ended, with the parties of `finding` marked if there is one.
Timeline collect(const RawFinding* finding, const std::function<Place(SiteId)>& place_of);

}  // namespace heddle::sim::timeline
