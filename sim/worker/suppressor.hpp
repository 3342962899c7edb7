// The worker's half of suppressions. Only `heddle` has source lines, so it is asked about each
// finding before that ends the execution.
#pragma once

#include "sim/worker/exploration.hpp"

namespace heddle::sim {

void ask_about_findings(Link& link);

}  // namespace heddle::sim
