// The state of an mbarrier, which is one 64-bit word of shared memory, and the arithmetic on it.
#pragma once

#include <cstdint>

namespace heddle::sim::ptx {

// The state after an arrival, whose `operand` Op::kMbarrierArrival has made.
uint64_t after_arrival(uint64_t word, uint64_t operand);

// How many arrivals a phase takes, and how many of them this one still lacks.
uint32_t arrivals_expected(uint64_t word);
uint32_t arrivals_awaited(uint64_t word);
// How many bytes the phase waits for, once all arrivals are in. Before that, 0.
uint32_t bytes_awaited(uint64_t word);
// The state after copies have brought so many bytes.
uint64_t after_bytes(uint64_t word, uint32_t bytes);

}  // namespace heddle::sim::ptx
