// What the mbarrier instructions share with the atomic updates and asynchronous copies.
#pragma once

#include "sim/ptx/decoder.hpp"

namespace heddle::sim::ptx {

// The variant of an atomic update that computes `after_arrival`.
inline constexpr uint8_t kArrivalUpdate = 0xff;
uint64_t after_arrival(uint64_t word, uint64_t operand);

void decode_barrier_object(Decoder& decoder);
void decode_arrival_of_copies(Decoder& decoder);

}  // namespace heddle::sim::ptx
