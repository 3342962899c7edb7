// Strong accesses (atomic updates, and loads and stores that are volatile or have a memory order)
// and fences. They run one lane at a time, since each lane's may order the next one's.
#include <cmath>
#include <cstring>

#include "sim/ptx/instructions/addressing.hpp"
#include "sim/ptx/instructions/float_format.hpp"
#include "sim/ptx/instructions/memory_barrier.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

enum Update : uint8_t { kAdd, kMin, kMax, kAnd, kOr, kXor, kInc, kDec, kExchange, kSwap };

// After this many signals to the host, a launch pauses for them ever more seldom.
constexpr uint64_t kPromptSignals = 32;
// In a shuffled order, a warp gives way after one strong access in so many.
constexpr uint64_t kInterruptionOdds = 4;

uint64_t add_floats(uint64_t old, uint64_t operand, Type type, Space space) {
  // Global memory has its own adder, which flushes floats and passes NaNs on untouched.
  const bool flush = type == kF32 && space == Space::kGlobal;
  if (type == kF64) {
    const auto is_nan = [](uint64_t bits) { return std::isnan(widen(bits, kF64)); };
    if (space == Space::kGlobal && is_nan(operand)) return operand;
    if (is_nan(old)) return space == Space::kGlobal ? old : convert_nan(widen(old, kF64), kF64);
  }
  const Type element = type.element();
  uint64_t result = 0;
  for (int shift = 0; shift < type.bits(); shift += element.bits()) {
    const double sum =
        widen(old >> shift, element, flush) + widen(operand >> shift, element, flush);
    result |= narrow(sum, element, {.flush = flush}) << shift;
  }
  return result;
}

uint64_t updated(const Warp& warp, const LaneAccess& access, uint32_t lane, uint32_t element,
                 uint64_t old) {
  const Instruction& instruction = *access.instruction;
  const Type type = instruction.mode.type;
  const uint64_t operand = warp.get(instruction.input(1 + element), lane);
  const auto present = integer_value(old, type);
  const auto given = integer_value(operand, type);
  switch (instruction.mode.variant) {
    case kAdd:
      if (!type.is_float()) return old + operand;
      return add_floats(old, operand, type, access.space);
    case kMin:
      return given < present ? operand : old;
    case kMax:
      return given > present ? operand : old;
    case kAnd:
      return old & operand;
    case kOr:
      return old | operand;
    case kXor:
      return old ^ operand;
    case kInc:
      return present >= given ? 0 : old + 1;
    case kDec:
      return present == 0 || present > given ? operand : old - 1;
    case kArrivalUpdate:
      return after_arrival(old, operand);
    case kSwap:
      return present == given ? warp.get(instruction.input(2), lane) : old;
    default:
      return operand;
  }
}

// Returns whether memory changed.
bool transfer(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& instruction = *access.instruction;
  const MemoryUse& use = instruction.memory;
  const size_t size = instruction.mode.type.bytes;
  std::byte* data = access.data + backing.index(access, lane);
  bool changed = false;
  for (uint32_t element = 0; element < use.elements; ++element, data += size) {
    uint64_t old = 0;
    std::memcpy(&old, data, size);
    if (use.writes) {
      const uint64_t value = use.reads ? updated(warp, access, lane, element, old)
                                       : warp.get(instruction.input(1 + element), lane);
      changed = changed || std::memcmp(data, &value, size) != 0;
      std::memcpy(data, &value, size);
    }
    if (instruction.output_count == 0 || use.discards) continue;
    warp.set(instruction.operands[element], lane, old);
    if (access.space != Space::kLocal) warp.spin.observe(scramble(access.address(lane)) + old);
  }
  return changed;
}

void announce(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& instruction = *access.instruction;
  const MemoryUse& use = instruction.memory;
  // An exchange may give memory its first value.
  const bool needs_value =
      use.reads && !(use.writes && instruction.mode.variant == kExchange && use.discards);
  if (backing.states != nullptr) {
    if (needs_value) note_states(warp, access, backing, lane);
    if (use.writes) store_states(warp, access, backing, lane);
    return;
  }
  if (backing.window == nullptr || !GlobalMemory::is_shared_with_environment(*backing.window)) {
    return;
  }
  Environment& environment = *warp.grid.environment;
  const Range range = access.range(lane);
  // An update defines the memory, so the question comes first.
  if (needs_value && !environment.is_defined(*backing.window, range)) {
    note_undefined(warp, access, *backing.window, lane);
  }
  for (const Operand& value : instruction.inputs().subspan(1)) {
    const Taint& taint = taint_of(warp, value);
    require_defined(warp, instruction, taint, taint.computed & lane_bit(lane),
                    "stores a result computed from it");
  }
  environment.atomic(*backing.window, range, {use.reads, use.writes, use.order, use.scope},
                     warp.origin(instruction, lane));
}

void order_and_check(Warp& warp, const LaneAccess& access, uint32_t lane, bool writes) {
  const bool is_shared = access.space == Space::kShared;
  if (is_shared && warp.block.copies.concern(access)) {
    warp.block.copies.check(warp, access, lane_bit(lane));
  }
  if (!warp.grid.checks_races || (!is_shared && access.space != Space::kGlobal)) return;
  const MemoryUse& use = access.instruction->memory;
  Releases& releases = is_shared ? warp.block.order.releases : warp.grid.releases;
  if (use.reads && (!use.discards || acquires(use.order))) {
    order_strong_read(warp, lane, use, releases, access.address(lane));
  }
  if (is_shared) {
    warp.block.races.check(warp, access, lane_bit(lane));
  } else {
    warp.grid.races.check(warp, access, lane_bit(lane));
  }
  if (writes) order_strong_write(warp, lane, use, releases, access.address(lane));
}

bool is_failed_swap(const Warp& warp, const LaneAccess& access, const Backing& backing,
                    uint32_t lane) {
  if (!access.instruction->memory.swaps) return false;
  const uint64_t expected = warp.get(access.instruction->input(1), lane);
  return std::memcmp(access.data + backing.index(access, lane), &expected, access.bytes) != 0;
}

// Lets others see a change, or act between this access and the next.
void consider_giving_way(Warp& warp, const Instruction& instruction, bool signalled) {
  Grid& grid = warp.grid;
  if (signalled && (++grid.signals <= kPromptSignals || std::has_single_bit(grid.signals))) {
    grid.wants_pause = true;
    warp.interrupt(instruction);
  }
  // Once for each change, so that threads that only spin are still seen to be idle.
  if (grid.config.order != 0 && std::exchange(warp.interrupted_at, grid.changes) != grid.changes &&
      grid.random.below(kInterruptionOdds) == 0) {
    warp.interrupt(instruction);
  }
}

void run_fence(Warp& warp, const Instruction& instruction, Mask lanes) {
  order_fence(warp, lanes, instruction.memory.order, instruction.memory.scope);
  warp.grid.environment->fence(instruction.memory.order, instruction.memory.scope);
}

template <bool kReturns>
void decode_update(Decoder& decoder) {
  MemoryUse use{.space = decoder.take_space(), .reads = true, .writes = true, .strong = true};
  // From compute_100 on, atomicCAS names the order .relaxed. Unlike cuda::atomic, it has no scope.
  const bool has_scope = std::ranges::any_of(std::array{".cta", ".cluster", ".gpu", ".sys"},
                                             [&](const char* scope) { return decoder.has(scope); });
  const bool has_order = take_ordering(decoder, use);
  use.legacy = !has_order || (!has_scope && use.order == MemoryOrder::kRelaxed);
  const auto vector = decoder.take_one({".v2", ".v4"});
  use.elements = vector ? 2 << *vector : 1;
  const uint8_t update = decoder.need_one(
      {".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec", ".exch", ".cas"});
  use.swaps = update == kSwap;
  decoder.take(".noftz");
  decoder.ignore_prefixed(".L2");
  const Type type = decoder.take_type();
  Decoder::require(type != kPred && (update == kAdd || (!type.is_float() && !vector)));
  const Decoder::Pointer pointer = decoder.address(decoder.term(kReturns), use.space);
  use.space = pointer.space;
  const auto element = [&](size_t index, size_t part) -> const Term& {
    const Term& term = decoder.term(index);
    Decoder::require(!vector || term.items.size() == use.elements);
    return vector ? term.items[part] : term;
  };
  std::vector<Operand> outputs;
  std::vector<Operand> inputs = {pointer.base};
  for (size_t part = 0; part < use.elements; ++part) {
    if (kReturns) outputs.push_back(decoder.output(element(0, part), type));
    inputs.push_back(decoder.input(element(kReturns + 1, part), type));
  }
  if (use.swaps) inputs.push_back(decoder.input(kReturns + 2, type));
  Instruction& instruction = decoder.emit(run_strong_access, outputs, inputs, Flow::kAccess);
  instruction.immediate = pointer.offset;
  instruction.mode = {.type = type, .variant = update};
  instruction.memory = use;
}

void decode_fence(Decoder& decoder) {
  // A bulk copy is made by its own thread, so no fence is needed to order the two.
  if (decoder.take(".proxy")) {
    Decoder::require(decoder.take(".async"));
    decoder.take_space();
    return;
  }
  decoder.take(".mbarrier_init");
  MemoryUse use{.order = MemoryOrder::kAcquireRelease};
  take_ordering(decoder, use);
  decoder.emit(run_fence, {}, {}).memory = use;
}

void decode_memory_barrier(Decoder& decoder) {
  const auto scope = Scope{decoder.need_one({".cta", ".cluster", ".gl", ".sys"})};
  decoder.emit(run_fence, {}, {}).memory = {.order = MemoryOrder::kSequential, .scope = scope};
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"atom", decode_update<true>},
    {"red", decode_update<false>},
    {"mbarrier", decode_barrier_object},
    {"fence", decode_fence},
    {"membar", decode_memory_barrier},
});

}  // namespace

bool take_ordering(Decoder& decoder, MemoryUse& use) {
  if (const auto scope = decoder.take_one({".cta", ".cluster", ".gpu", ".sys"})) {
    use.scope = Scope{*scope};
  }
  const auto order = decoder.take_one({".relaxed", ".acquire", ".release", ".acq_rel", ".sc"});
  if (order) use.order = MemoryOrder{*order};
  return order.has_value();
}

void run_strong_access(Warp& warp, const Instruction& instruction, Mask lanes) {
  const MemoryUse& use = instruction.memory;
  // In a shuffled order any lane may be the first.
  const uint32_t start = warp.grid.config.order != 0 ? warp.grid.random.below(kLanes) : 0;
  bool signalled = false;
  for_each_access(warp, instruction, lanes, [&](const LaneAccess& access, const Backing& backing) {
    for (const uint32_t turn : each(std::rotr(access.lanes, static_cast<int>(start)))) {
      const uint32_t lane = (turn + start) % kLanes;
      announce(warp, access, backing, lane);
      order_and_check(warp, access, lane,
                      use.writes && !is_failed_swap(warp, access, backing, lane));
      if (!transfer(warp, access, backing, lane) || access.space == Space::kLocal) continue;
      ++warp.grid.changes;
      signalled = signalled || (use.scope == Scope::kSystem && access.space == Space::kGlobal);
    }
  });
  consider_giving_way(warp, instruction, signalled);
}

std::span<const Opcode> atomic_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
