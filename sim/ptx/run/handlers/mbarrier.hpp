// The state of an mbarrier, which is one 64-bit word of shared memory, and the arithmetic on it.
#pragma once

#include <cstdint>

namespace heddle::sim::ptx {

// The state after an arrival, whose `operand` Op::kMbarrierArrival has made.
uint64_t after_arrival(uint64_t word, uint64_t operand);

}  // namespace heddle::sim::ptx
