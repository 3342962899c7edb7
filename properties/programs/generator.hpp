// Random programs, and the smaller programs that each shrinks to.
#pragma once

#include <rapidcheck/Gen.h>

#include "properties/programs/program.hpp"

namespace heddle::programs {

// Each program draws from a random subset of the verbs, and of the slots ("swarm testing", Groce
// and others, 2012): a bug that needs three of one verb in a row is rare in an even mix.
rc::Gen<Program> any_program();

}  // namespace heddle::programs
