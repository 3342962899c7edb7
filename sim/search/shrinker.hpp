// Cuts a failing execution down to the fewest preemptions and injected faults that still give the
// same finding.
#pragma once

#include <functional>

#include "sim/protocol/messages.hpp"
#include "sim/search/runner.hpp"

namespace heddle::sim {

// The failure is that of the executor's last execution. Replaces its script, findings and count of
// preemptions with the best that it finds before `out_of_time` says so, or its attempts are spent.
void shrink(Runner& executor, Failure& failure, const std::function<bool()>& out_of_time);

}  // namespace heddle::sim
