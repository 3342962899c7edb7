// What the files on clusters, bulk copies and tensor maps lend to the others.
#pragma once

#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {

// From cluster.cpp.
void decode_map_address(Decoder& decoder);
void decode_rank_of_address(Decoder& decoder);
void decode_cluster_barrier(Decoder& decoder);
void decode_register_claim(Decoder& decoder);
// The address that `pointer` has in the block of that rank.
Decoder::Pointer emit_in_block(Decoder& decoder, Decoder::Pointer pointer, Operand rank);
// Takes the state space of an access.
MemoryUse take_accessed_space(Decoder& decoder);

// From bulk_copy.cpp. cp.async.bulk and cp.reduce.async.bulk, but not their commits and waits.
void decode_bulk_copy(Decoder& decoder, bool reduces);

// From tensor_map.cpp.
void decode_tensor_map(Decoder& decoder);
void decode_tensor_map_fence(Decoder& decoder);

// From mbarrier.cpp. Tells the barrier of the copy that has just been emitted.
void emit_completion(Decoder& decoder, const Decoder::Pointer& barrier, CopyKind kind,
                     Operand bytes);
// After st.async or red.async, whose access was the last to be emitted.
void emit_store_completion(Decoder& decoder, Instruction& access);

}  // namespace heddle::sim::ptx
