// Executions that cannot go on: deadlock, livelock, and the limit on steps.
#pragma once

#include <string>

#include "sim/base/access.hpp"
#include "sim/protocol/causes.hpp"

namespace heddle::sim::checks {

// The scheduler's `stuck` hook. Each live agent is a party: Role::kRuns if it could move, and
// otherwise Role::kWaits, with the agents that it awaits.
[[noreturn]] void report_stuck(Cause cause);

// A report lists the annotated tasks that began and never completed.
void begin_task(Address task, std::string name);
void complete_task(Address task);

}  // namespace heddle::sim::checks
