// The reversible races of one execution, for dpor.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/core/agent.hpp"

namespace heddle::sim {

// What a step did to one object.
struct Effect {
  Address object = 0;  // 0 is everything.
  bool changes = false;
  bool waits = false;  // It could not have come before the release that it follows.
  bool acquires = false;
  bool releases = false;
};

using Effects = std::vector<Effect>;

bool commute(const Effects& first, const Effects& second);

struct Event {
  AgentId agent{};
  Effects effects;
  std::vector<size_t> causes;  // Earlier events that made or woke the agent.
};

// Two conflicting events race if nothing else orders them. For each race whose second event is at
// or after `first_new`, `reverse` gets the place of the first event, and the agents that can begin
// a schedule from there in which the second comes before it. `pending` events were never taken;
// each is considered as if it came last.
void find_races(std::span<const Event* const> trace, size_t first_new,
                std::span<const Event> pending,
                const std::function<void(size_t, std::span<const AgentId>)>& reverse);

}  // namespace heddle::sim
