// The instructions of thread block clusters, and setmaxnreg.
#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

// Both forms of an address keep its block in the same bits, so only their widths matter.
Type take_address_type(Decoder& decoder) {
  static_cast<void>(decoder.take(".shared::cluster"));
  const Type type = decoder.take_type();
  Decoder::require(type == kU32 || type == kU64);
  return type;
}

}  // namespace

MemoryUse take_accessed_space(Decoder& decoder) {
  const bool is_own_block = decoder.has(".shared") || decoder.has(".shared::cta");
  return {.space = decoder.take_space(), .is_own_block = is_own_block};
}

void decode_map_address(Decoder& decoder) {
  const Type type = take_address_type(decoder);
  decoder.simple({Op::kMapToBlock, type}, type, {type, kU32});
  decoder.translator().code().model.reaches_cluster = true;
}

Decoder::Pointer emit_in_block(Decoder& decoder, Decoder::Pointer pointer, Operand rank) {
  const Operand mapped = decoder.temporary(kU32);
  decoder.emit({Op::kMapToBlock, kU32}, {mapped}, {pointer.base, rank});
  decoder.translator().code().model.reaches_cluster = true;
  pointer.base = mapped;
  return pointer;
}

void decode_rank_of_address(Decoder& decoder) {
  const Type type = take_address_type(decoder);
  decoder.simple({Op::kRankOfAddress, type}, kU32, {type});
}

void decode_cluster_barrier(Decoder& decoder) {
  const bool waits = decoder.need_one({".arrive", ".wait"}) == 1;
  const bool is_relaxed = !waits && decoder.take(".relaxed");
  if (!is_relaxed) static_cast<void>(decoder.take(waits ? ".acquire" : ".release"));
  const Operation barrier{.op = waits ? Op::kClusterWait : Op::kClusterArrive,
                          .aligned = decoder.take(".aligned")};
  decoder.emit(barrier, {}, {}).memory.order = is_relaxed ? MemoryOrder::kRelaxed
                                               : waits    ? MemoryOrder::kAcquire
                                                          : MemoryOrder::kRelease;
  decoder.translator().code().model.has_cluster_barriers = true;
}

void decode_register_claim(Decoder& decoder) {
  decoder.need_one({".inc", ".dec"});
  Decoder::require(decoder.take(".sync") && decoder.take(".aligned") && decoder.take(".u32"));
  const Operand count = decoder.input(0, kU32);
  const Operand fits = decoder.temporary(kPred);
  const size_t top = decoder.next_instruction();
  decoder.emit({Op::kClaimRegisters, kPred}, {fits}, {count});
  decoder.branch_back(top).guard = fits.inverted();
}

}  // namespace heddle::sim::ptx
