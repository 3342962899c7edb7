// The operations that only bulk and tensor copies have.
#pragma once

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

// Null for an Op of another family.
Handler bulk_copy_handler(const Operation& operation);

// From atomic.cpp. What a reduction by a bulk copy makes of one element.
uint64_t reduced(Combine combine, Type type, uint64_t old, uint64_t operand, bool flush);

}  // namespace heddle::sim::ptx
