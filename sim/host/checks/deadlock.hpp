// Executions that cannot go on: deadlock, livelock, and the limit on steps.
#pragma once

#include <string>

#include "sim/base/access.hpp"
#include "sim/protocol/causes.hpp"

namespace heddle::sim::checks {

[[noreturn]] void report_stuck(Cause cause);

// A report lists the annotated tasks that began and never completed.
void begin_task(Address task, std::string name);
void complete_task(Address task);

}  // namespace heddle::sim::checks
