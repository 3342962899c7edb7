// Tells `heddle` what each execution adds to the observations that it has been sent so far.
#pragma once

#include "sim/worker/exploration.hpp"

namespace heddle::sim {

// Begins the observations of the whole program, or of the body of a heddle::check. What the program
// did before the body is no part of the body's.
void begin_observations(Link& link);
// The execution has just ended.
void send_observations();

}  // namespace heddle::sim
