// Finds accumulators that a program may have forgotten to fill.
//
// A register has no definedness of its own, since compilers copy unset ones freely. But an
// accumulator of a tensor core that is read before it is written is a fragment with no value.
#pragma once

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

// Begins the function with an Op::kLeaveUndefined for them. Before rows are assigned.
void mark_unset_accumulators(const Code& code, Function& function);

}  // namespace heddle::sim::ptx
