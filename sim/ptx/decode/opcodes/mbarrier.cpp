// mbarrier, which is behind cuda::barrier and cuda::pipeline. The object is a word of shared
// memory, so an arrival is an atomic update that releases and a test is a load that acquires.
#include <utility>

#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

MemoryUse take_mbarrier_modifiers(Decoder& decoder, MemoryOrder usual) {
  MemoryUse use = take_accessed_space(decoder);
  use.elements = 1;
  use.is_mbarrier = true;
  use.order = usual;
  use.scope = Scope::kBlock;
  take_ordering(decoder, use);
  Decoder::require(decoder.take(".b64"));
  return use;
}

struct Arrival {
  Operand count;
  Operand bytes;  // How many more the barrier is to wait for.
  bool drops = false;
};

void emit_arrival(Decoder& decoder, const Decoder::Pointer& pointer, MemoryUse use, Operand token,
                  const Arrival& what) {
  use.reads = use.writes = use.strong = true;
  const Operand operand = decoder.temporary(kU64);
  decoder.emit({Op::kMbarrierArrival, kU64}, {operand},
               {what.count, decoder.constant(what.drops, kU32), what.bytes});
  use.space = pointer.space;
  Instruction& update = decoder.emit({.op = Op::kUpdate, .type = kU64, .combine = Combine::kArrive},
                                     {token}, {pointer.base, operand}, Flow::kAccess);
  update.immediate = pointer.offset;
  update.memory = use;
}

// For an arrival that the statement's operand `index` names.
void decode_arrival(Decoder& decoder, size_t index, MemoryOrder usual, Operand token,
                    const Arrival& what) {
  const MemoryUse use = take_mbarrier_modifiers(decoder, usual);
  emit_arrival(decoder, decoder.address(decoder.term(index), use.space), use, token, what);
}

void decode_mbarrier_test(Decoder& decoder) {
  MemoryUse use = take_mbarrier_modifiers(decoder, MemoryOrder::kAcquire);
  use.reads = use.strong = use.is_own_block = true;
  const Decoder::Pointer barrier = decoder.address(decoder.term(1), use.space);
  const Operand word = decoder.temporary(kU64);
  emit_access(decoder, barrier, use, kU64, {word});
  const bool by_parity = decoder.take(".parity");
  const Operand passed = decoder.output(0, kPred);
  decoder.emit({by_parity ? Op::kMbarrierPassedParity : Op::kMbarrierPassedToken, kU64}, {passed},
               {word, decoder.input(2, by_parity ? kU32 : kU64)});
  decoder.emit({Op::kEndTrackedCopies}, {}, {barrier.base, passed}).immediate = barrier.offset;
}

}  // namespace

// The arrival only releases. The bytes count later: see checks/tracked_copies.hpp.
void emit_completion(Decoder& decoder, const Decoder::Pointer& barrier, CopyKind kind,
                     Operand bytes) {
  const MemoryUse use{
      .elements = 1, .is_mbarrier = true, .order = MemoryOrder::kRelease, .scope = Scope::kCluster};
  const Operand none = decoder.constant(0, kU32);
  emit_arrival(decoder, barrier, use, decoder.temporary(kU64), {none, none});
  decoder.emit({.op = Op::kTrackCopies, .copies = kind}, {}, {barrier.base, bytes}).immediate =
      barrier.offset;
}

void emit_store_completion(Decoder& decoder, Instruction& access) {
  if (!decoder.take(".mbarrier::complete_tx::bytes")) {
    Decoder::refuse("only the form that signals an mbarrier is modelled");
  }
  access.memory.copy = CopyKind::kStore;
  const Space space = access.memory.space;
  const Operand bytes = decoder.constant(access.access_bytes(), kU32);
  emit_completion(decoder, decoder.address(decoder.term(2), space), CopyKind::kStore, bytes);
}

void decode_mbarrier(Decoder& decoder) {
  if (decoder.take_one({".test_wait", ".try_wait"})) return decode_mbarrier_test(decoder);
  const Operand none = decoder.constant(0, kU32);
  const bool has_bytes = decoder.take(".expect_tx");
  if (const auto drops = decoder.take_one({".arrive", ".arrive_drop"})) {
    const Operand one = decoder.constant(1, kU32);
    const Operand given = decoder.term_count() > 2 ? decoder.input(2, kU32) : one;
    return decode_arrival(decoder, 1, MemoryOrder::kRelease, decoder.output(0, kU64),
                          {has_bytes ? one : given, has_bytes ? given : none, *drops != 0});
  }
  if (has_bytes || decoder.has(".complete_tx")) {
    Operand bytes = decoder.input(1, kU32);
    if (decoder.take(".complete_tx")) {
      const Operand brought = std::exchange(bytes, decoder.temporary(kU32));
      decoder.emit({Op::kNegate, kS32}, {bytes}, {brought});
    } else {
      decoder.translator().code().model.has_library_copies = true;
    }
    return decode_arrival(decoder, 0, MemoryOrder::kRelaxed, decoder.temporary(kU64),
                          {none, bytes});
  }
  MemoryUse use = take_mbarrier_modifiers(decoder, MemoryOrder::kRelaxed);
  if (decoder.need_one({".inval", ".init"}) == 0) return;
  use.writes = use.is_own_block = true;
  const Operand word = decoder.temporary(kU64);
  decoder.emit({Op::kMbarrierInitialState, kU64}, {word}, {decoder.input(1, kU32)});
  emit_access(decoder, decoder.term(0), 0, use, kU64, {word});
}

// The thread's bytes have moved already, so it arrives at once. Without .noinc the instruction also
// raises the pending count by one, and the two cancel.
void decode_arrival_of_copies(Decoder& decoder) {
  Decoder::require(decoder.take(".arrive"));
  const MemoryUse use = take_mbarrier_modifiers(decoder, MemoryOrder::kRelease);
  const Decoder::Pointer barrier = decoder.address(decoder.term(0), use.space);
  decoder.emit({.op = Op::kTrackCopies, .copies = CopyKind::kSmall}, {}, {barrier.base}).immediate =
      barrier.offset;
  emit_arrival(decoder, barrier, use, decoder.temporary(kU64),
               {decoder.constant(decoder.take(".noinc"), kU32), decoder.constant(0, kU32)});
}

}  // namespace heddle::sim::ptx
