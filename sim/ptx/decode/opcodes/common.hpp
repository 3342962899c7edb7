// What one family of opcodes lends to the others.
#pragma once

#include <span>
#include <vector>

#include "sim/ptx/decode/opcodes.hpp"

namespace heddle::sim::ptx {

// From move.cpp.
// Makes the bits of a cell above `type`, which are otherwise arbitrary, those of its value.
void emit_extension(Decoder& decoder, Operand to, Operand from, Type type);
// The statement's operand `index`, an integer of `type`, so extended.
Operand extended_input(Decoder& decoder, size_t index, Type type);
void emit_pack(Decoder& decoder, Operand to, std::span<const Operand> parts, Type whole);

// From floating.cpp. Takes .rn, .rz, .rm or .rp, and .ftz, .sat, .relu and .satfinite.
Operation take_float_modifiers(Decoder& decoder, Op op);

// From bits.cpp. `op` is kAnd, kOr or kXor.
void emit_logic(Decoder& decoder, Op op, Type type, Operand to, Operand a, Operand b);

// From memory.cpp.
// A load into `values`, or a store of them, `skip` bytes after `address`.
Instruction& emit_access(Decoder& decoder, const Term& address, int64_t skip, MemoryUse use,
                         Type type, std::vector<Operand> values);
Instruction& emit_access(Decoder& decoder, const Decoder::Pointer& pointer, MemoryUse use,
                         Type type, std::vector<Operand> values);
// Takes .v2, .v4 or .v8. Returns the length of the vector, which is 1 if there is none.
uint8_t take_vector_length(Decoder& decoder);
// Takes what says which caches a load may use.
Cache take_cache(Decoder& decoder);

// From atomic.cpp. Takes .relaxed, .gpu and the like. Returns whether there was a memory order.
bool take_ordering(Decoder& decoder, MemoryUse& use);

// From asynchronous_copy.cpp.
void decode_asynchronous_copy(Decoder& decoder);

// From mbarrier.cpp.
void decode_mbarrier(Decoder& decoder);
// cp.async.mbarrier.arrive
void decode_arrival_of_copies(Decoder& decoder);

// From warp_level.cpp. bar.warp.sync
void decode_warp_barrier(Decoder& decoder);

}  // namespace heddle::sim::ptx
