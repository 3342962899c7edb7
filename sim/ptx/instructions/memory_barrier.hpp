// What the mbarrier instructions share with the atomic updates and asynchronous copies.
#pragma once

#include "sim/ptx/decode/decoder.hpp"

namespace heddle::sim::ptx {

// The variant of an atomic update that computes `after_arrival`.
inline constexpr uint8_t kArrivalUpdate = 0xff;
uint64_t after_arrival(uint64_t word, uint64_t operand);

// Tells the barrier at `address` that a copy has brought so many bytes.
void emit_bytes_arrived(Decoder& decoder, const Term& address, Operand bytes);

void decode_barrier_object(Decoder& decoder);
void decode_arrival_of_copies(Decoder& decoder);

}  // namespace heddle::sim::ptx
