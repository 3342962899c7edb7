// mbarrier, which is behind cuda::barrier and cuda::pipeline. The object is a word of shared
// memory, so an arrival is an atomic update that releases and a test is a load that acquires.
#include "sim/ptx/instructions/memory_barrier.hpp"

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

struct State {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t bytes : 23;  // Still to come. It wraps if they come before they are announced.
  uint64_t phase : 1;
};

// In the operand of an arrival, above the count.
constexpr uint64_t kDrops = uint64_t{1} << 32;
constexpr int kBytesShift = 33;
constexpr uint32_t kLargestCount = (1 << 20) - 1;

State state_of(uint64_t word) {
  return std::bit_cast<State>(word);
}

uint64_t initial_state(uint32_t count) {
  return std::bit_cast<uint64_t>(State{count & kLargestCount, count & kLargestCount, 0, 0});
}

uint64_t arrival(uint32_t count, uint64_t flags, uint32_t bytes) {
  return count | flags | uint64_t{bytes} << kBytesShift;
}

uint32_t taken_away(uint32_t bytes) {
  return -bytes;
}

bool has_passed_token(uint64_t word, uint64_t token) {
  return state_of(word).phase != state_of(token).phase;
}

bool has_passed_parity(uint64_t word, uint32_t parity) {
  return state_of(word).phase != (parity & 1);
}

MemoryUse take_use(Decoder& decoder, MemoryOrder usual) {
  MemoryUse use{
      .space = decoder.take_space(), .elements = 1, .order = usual, .scope = Scope::kBlock};
  take_ordering(decoder, use);
  Decoder::require(decoder.take(".b64"));
  return use;
}

struct Arrival {
  Operand count;
  Operand bytes;  // More to wait for.
  bool drops = false;
};

void emit_arrival(Decoder& decoder, const Term& address, MemoryUse use, Operand token,
                  const Arrival& what) {
  use.reads = use.writes = use.strong = true;
  const Operand operand = decoder.temporary(kU64);
  decoder.emit(lanewise<arrival>(), {operand},
               {what.count, decoder.constant(what.drops ? kDrops : 0, kU64), what.bytes});
  const Decoder::Pointer pointer = decoder.address(address, use.space);
  use.space = pointer.space;
  Instruction& update =
      decoder.emit(run_strong_access, {token}, {pointer.base, operand}, Flow::kAccess);
  update.immediate = pointer.offset;
  update.mode = {.type = kU64, .variant = kArrivalUpdate};
  update.memory = use;
}

// Calls visit(offset in shared memory, lanes) for each barrier that `lanes` name.
template <class Visit>
void for_each_barrier(const Warp& warp, const Instruction& instruction, Mask lanes, Visit visit) {
  while (lanes != 0) {
    const uint64_t base = warp.get(instruction.input(0), first_lane(lanes));
    Mask agreeing = 0;
    for (const uint32_t lane : each(lanes)) {
      if (warp.get(instruction.input(0), lane) == base) agreeing |= lane_bit(lane);
    }
    visit(static_cast<uint32_t>(base + instruction.immediate), agreeing);
    lanes &= ~agreeing;
  }
}

template <CopyKind kKind>
void track_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_barrier(warp, instruction, lanes, [&](uint32_t barrier, Mask agreeing) {
    warp.block.copies.track(warp, agreeing, kKind, barrier);
  });
}

void end_tracked_copies(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_barrier(warp, instruction, lanes,
                   [&](uint32_t barrier, Mask) { warp.block.copies.test(barrier); });
}

void emit_for_barrier(Decoder& decoder, Handler handler, const Term& address, Space space) {
  const Decoder::Pointer pointer = decoder.address(address, space);
  decoder.emit(handler, {}, {pointer.base}).immediate = pointer.offset;
}

void decode_test(Decoder& decoder) {
  MemoryUse use = take_use(decoder, MemoryOrder::kAcquire);
  use.reads = use.strong = true;
  const Operand word = decoder.temporary(kU64);
  emit_access(decoder, decoder.term(1), 0, use, kU64, {word});
  emit_for_barrier(decoder, end_tracked_copies, decoder.term(1), use.space);
  const bool by_parity = decoder.take(".parity");
  decoder.emit(by_parity ? lanewise<has_passed_parity>() : lanewise<has_passed_token>(),
               {decoder.output(0, kPred)}, {word, decoder.input(2, by_parity ? kU32 : kU64)});
}

}  // namespace

uint64_t after_arrival(uint64_t word, uint64_t operand) {
  State state = state_of(word);
  const auto count = static_cast<uint32_t>(operand);
  if ((operand & kDrops) != 0) state.expected -= count;
  state.pending -= count;
  state.bytes += operand >> kBytesShift;
  if (operand != 0 && state.pending == 0 && state.bytes == 0) {
    state = {state.expected, state.expected, 0, !state.phase};
  }
  return std::bit_cast<uint64_t>(state);
}

void emit_bytes_arrived(Decoder& decoder, const Term& address, Operand bytes) {
  emit_for_barrier(decoder, track_copies<CopyKind::kBulkToShared>, address, Space::kShared);
  const Operand fewer = decoder.temporary(kU32);
  decoder.emit(lanewise<taken_away>(), {fewer}, {bytes});
  const MemoryUse use{.space = Space::kShared,
                      .elements = 1,
                      .order = MemoryOrder::kRelease,
                      .scope = Scope::kBlock};
  emit_arrival(decoder, address, use, decoder.temporary(kU64), {decoder.constant(0, kU32), fewer});
}

void decode_barrier_object(Decoder& decoder) {
  if (decoder.take_one({".test_wait", ".try_wait"})) return decode_test(decoder);
  const Operand none = decoder.constant(0, kU32);
  const bool has_bytes = decoder.take(".expect_tx");
  if (const auto drops = decoder.take_one({".arrive", ".arrive_drop"})) {
    decoder.take(".noComplete");
    const Operand one = decoder.constant(1, kU32);
    const Operand given = decoder.term_count() > 2 ? decoder.input(2, kU32) : one;
    return emit_arrival(decoder, decoder.term(1), take_use(decoder, MemoryOrder::kRelease),
                        decoder.output(0, kU64),
                        {has_bytes ? one : given, has_bytes ? given : none, *drops != 0});
  }
  if (has_bytes) {
    return emit_arrival(decoder, decoder.term(0), take_use(decoder, MemoryOrder::kRelaxed),
                        decoder.temporary(kU64), {none, decoder.input(1, kU32)});
  }
  MemoryUse use = take_use(decoder, MemoryOrder::kRelaxed);
  if (decoder.need_one({".inval", ".init"}) == 0) return;
  use.writes = true;
  const Operand word = decoder.temporary(kU64);
  decoder.emit(lanewise<initial_state>(), {word}, {decoder.input(1, kU32)});
  emit_access(decoder, decoder.term(0), 0, use, kU64, {word});
}

// The thread's bytes have moved already. Without .noinc it adds to the count what it takes.
void decode_arrival_of_copies(Decoder& decoder) {
  Decoder::require(decoder.take(".arrive"));
  const MemoryUse use = take_use(decoder, MemoryOrder::kRelease);
  emit_for_barrier(decoder, track_copies<CopyKind::kSmall>, decoder.term(0), use.space);
  emit_arrival(decoder, decoder.term(0), use, decoder.temporary(kU64),
               {decoder.constant(decoder.take(".noinc"), kU32), decoder.constant(0, kU32)});
}

}  // namespace heddle::sim::ptx
