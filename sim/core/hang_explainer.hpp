// Lets a model word the report of a hang that it knows more about than the scheduler does.
#pragma once

#include "sim/protocol/causes.hpp"

namespace heddle::sim {

// `explain` is called when no agent can get on, before the general report. It either reports and
// stops, or returns. It replaces any earlier one.
void set_hang_explainer(void (*explain)());

// The scheduler has given up for this cause.
void explain_hang(Cause cause);

}  // namespace heddle::sim
