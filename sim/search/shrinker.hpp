// Cuts a failing execution down to the fewest preemptions and injected faults that still give the
// same finding.
#pragma once

#include <functional>

#include "sim/search/runner.hpp"

namespace heddle::sim {

// Returns the smallest such execution that it finds before `out_of_time` says so or its attempts
// are spent. That is `failing` itself if it finds none.
Execution shrink(Runner& runner, Execution failing, const std::function<bool()>& out_of_time);

}  // namespace heddle::sim
