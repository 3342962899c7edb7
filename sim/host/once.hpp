// One-time initialisation: pthread_once, and the guards of function-local statics.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::host {

// Waits until nobody else is initialising `flag`. Then end_once must follow.
void begin_once(Address flag);
// Lets the waiters go on, whether or not it was initialised.
void end_once(Address flag);

}  // namespace heddle::sim::host
