// mbarrier, which is behind cuda::barrier and cuda::pipeline. The object is a word of shared
// memory, so an arrival is an atomic update that releases and a test is a load that acquires.
#include "sim/ptx/instructions/memory_barrier.hpp"

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

struct State {
  uint64_t pending : 31;
  uint64_t expected : 32;
  uint64_t phase : 1;
};

// In the operand of an arrival, above the count.
constexpr uint64_t kDrops = uint64_t{1} << 32;

State state_of(uint64_t word) {
  return std::bit_cast<State>(word);
}

uint64_t initial_state(uint32_t count) {
  return std::bit_cast<uint64_t>(State{count & INT32_MAX, count, 0});
}

uint64_t arrival(uint32_t count, uint64_t flags) {
  return count | flags;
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

void emit_arrival(Decoder& decoder, const Term& address, Operand token, Operand count, bool drops) {
  MemoryUse use = take_use(decoder, MemoryOrder::kRelease);
  use.reads = use.writes = use.strong = true;
  const Operand operand = decoder.temporary(kU64);
  decoder.emit(lanewise<arrival>(), {operand}, {count, decoder.constant(drops ? kDrops : 0, kU64)});
  const Decoder::Pointer pointer = decoder.address(address, use.space);
  use.space = pointer.space;
  Instruction& update =
      decoder.emit(run_strong_access, {token}, {pointer.base, operand}, Flow::kAccess);
  update.immediate = pointer.offset;
  update.mode = {.type = kU64, .variant = kArrivalUpdate};
  update.memory = use;
}

void decode_test(Decoder& decoder) {
  MemoryUse use = take_use(decoder, MemoryOrder::kAcquire);
  use.reads = use.strong = true;
  const Operand word = decoder.temporary(kU64);
  emit_access(decoder, decoder.term(1), 0, use, kU64, {word});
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
  if (count != 0 && state.pending == 0)
    state = {state.expected & INT32_MAX, state.expected, !state.phase};
  return std::bit_cast<uint64_t>(state);
}

void decode_barrier_object(Decoder& decoder) {
  if (decoder.take_one({".test_wait", ".try_wait"})) return decode_test(decoder);
  if (const auto drops = decoder.take_one({".arrive", ".arrive_drop"})) {
    decoder.take(".noComplete");
    const Operand count =
        decoder.term_count() > 2 ? decoder.input(2, kU32) : decoder.constant(1, kU32);
    return emit_arrival(decoder, decoder.term(1), decoder.output(0, kU64), count, *drops != 0);
  }
  MemoryUse use = take_use(decoder, MemoryOrder::kRelaxed);
  if (decoder.need_one({".inval", ".init"}) == 0) return;
  use.writes = true;
  const Operand word = decoder.temporary(kU64);
  decoder.emit(lanewise<initial_state>(), {word}, {decoder.input(1, kU32)});
  emit_access(decoder, decoder.term(0), 0, use, kU64, {word});
}

// The thread's copies are complete already. Without .noinc it adds to the count what it takes.
void decode_arrival_of_copies(Decoder& decoder) {
  Decoder::require(decoder.take(".arrive"));
  emit_arrival(decoder, decoder.term(0), decoder.temporary(kU64),
               decoder.constant(decoder.take(".noinc"), kU32), false);
}

}  // namespace heddle::sim::ptx
