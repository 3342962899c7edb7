#include "sim/ptx/run/memory_access.hpp"

#include "sim/ptx/checks/address_space.hpp"
#include "sim/ptx/checks/warpgroups.hpp"
#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx::detail {
namespace {

// The next warps will probably want what follows a coalesced access.
constexpr size_t kPrefetchDistance = 1024;
// After this many signals to the host, a launch pauses for them ever more seldom.
constexpr uint64_t kPromptSignals = 32;
// In a shuffled order, a warp yields after one strong access in so many.
constexpr uint64_t kInterruptionOdds = 4;
// The most that one lane can touch: eight elements of 64 bits.
constexpr size_t kLargestAccess = 64;

// After the environment has said that some of what a lane loads from global memory is undefined.
void taint_global_load(Warp& warp, const LaneAccess& access, const Window& window, uint32_t lane) {
  if (!warp.grid.checks_definedness) return;
  Environment& environment = *warp.grid.environment;
  const Instruction& load = *access.instruction;
  const uint32_t size = load.operation.type.bytes;
  for (uint32_t element = 0; element < load.memory.elements; ++element) {
    const Range range = Range::sized(access.address(lane) + element * size, size);
    if (environment.is_defined(window, range)) continue;
    bool has_value = false;
    for (Address byte = range.begin; byte < range.end && !has_value; ++byte) {
      has_value = environment.is_defined(window, Range::sized(byte, 1));
    }
    const ByteState state = has_value ? ByteState::kPartial : ByteState::kUndefined;
    load_undefined(warp, load, element, lane, state, Space::kGlobal, access.address(lane),
                   unknown_at(range.begin));
  }
}

// Whether each access goes through outside_order.hpp, and not straight to the environment.
bool is_ordered_by_thread(const Grid& grid) {
  return grid.holds_accesses || grid.has_imports || grid.code.model.has_bulk_copies;
}

OwnedMemory& owner_of(Warp& warp, const LaneAccess& access) {
  return access.space == Space::kShared ? block_under(warp, access).shared : warp.stacks;
}

void check_global_races(Warp& warp, const LaneAccess& access, Mask lanes, const Window& window) {
  if (!warp.grid.checks_races) return;
  if (warp.block.global_copies.concern(access)) [[unlikely]] {
    warp.block.global_copies.check(warp, access, lanes, window);
  }
  warp.grid.races.check(warp, access, lanes);
}

[[gnu::noinline]] void store_undefined(Warp& warp, const LaneAccess& access, const Window& window) {
  const Instruction& store = *access.instruction;
  const uint32_t size = store.operation.type.bytes;
  for (uint32_t element = 0; element < store.memory.elements; ++element) {
    const Taint& taint = taint_of(warp, store.input(1 + element));
    require_defined(warp, store, taint, access.lanes & taint.computed, UndefinedUse::kStoredResult);
    for (const uint32_t lane : each(access.lanes)) {
      warp.grid.environment->set_defined(window,
                                         Range::sized(access.address(lane) + element * size, size),
                                         taint.state(lane) != ByteState::kUndefined);
    }
  }
}

// Follows definedness through one lane of a strong access.
void define_strongly(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& instruction = *access.instruction;
  const MemoryUse& use = instruction.memory;
  // An exchange may give memory its first value.
  const bool needs_value =
      use.reads &&
      !(use.writes && instruction.operation.combine == Combine::kExchange && use.discards);
  if (backing.states != nullptr) {
    if (needs_value) load_states(warp, access, backing, lane);
    if (use.writes) store_states(warp, access, backing, lane);
    return;
  }
  if (backing.window == nullptr || !GlobalMemory::is_shared_with_environment(*backing.window)) {
    return;
  }
  Environment& environment = *warp.grid.environment;
  const Range range = access.range(lane);
  // An update defines the memory, so this is asked before it.
  if (needs_value && !environment.is_defined(*backing.window, range)) {
    taint_global_load(warp, access, *backing.window, lane);
  }
  for (const Operand& value : instruction.inputs().subspan(1)) {
    const Taint& taint = taint_of(warp, value);
    require_defined(warp, instruction, taint, taint.computed & lane_bit(lane),
                    UndefinedUse::kStoredResult);
  }
  if (use.writes) environment.set_defined(*backing.window, range, true);
}

// The access itself comes after what it acquires, and is part of what it releases.
void order_and_check(Warp& warp, const LaneAccess& access, const Window* window, uint32_t lane,
                     bool writes) {
  if (window == nullptr && access.space != Space::kShared) return;
  Grid& grid = warp.grid;
  const MemoryUse& use = access.instruction->memory;
  const order::StrongAccess strong = strong_access(warp, access, lane);
  if (grid.keeps_order && use.reads && (!use.discards || acquires(use.order))) {
    view_of(warp).strong_read(lane, strong, grid.releases);
    if (window != nullptr) acquire_from_outside(warp, access, lane, *window);
    if (grid.code.model.has_volatile) grid.volatile_races.note_read(use, access.range(lane));
  }
  if (window == nullptr) {
    check_shared_races(warp, access, lane_bit(lane));
  } else {
    if (GlobalMemory::is_shared_with_environment(*window)) {
      record_outside(warp, access, lane_bit(lane), *window);
    }
    check_global_races(warp, access, lane_bit(lane), *window);
    if (writes && grid.follows_caches) grid.cached_lines.store(access, lane_bit(lane));
  }
  if (!writes || !grid.keeps_order) return;
  view_of(warp).strong_write(lane, strong, grid.releases);
  if (window == nullptr) return;
  release_to_outside(warp, access, lane, *window);
  // Most updates only count, and would pay for a clock at every address for nothing.
  if (use.reads || use.scope < Scope::kDevice) return;
  const order::SparseClock loaded = view_of(warp).finished_loads(lane);
  if (loaded.empty()) return;
  if (grid.code.model.awaits_flags) grid.releases.at(strong.bytes).released.loaded.join(loaded);
  if (use.scope == Scope::kSystem) release_loads_to_outside(warp, strong.bytes, *window, loaded);
}

bool is_failed_swap(const Warp& warp, const LaneAccess& access, const Backing& backing,
                    uint32_t lane) {
  if (!access.instruction->memory.swaps) return false;
  const uint64_t expected = warp.get(access.instruction->input(1), lane);
  return std::memcmp(access.data + backing.index(access, lane), &expected, access.bytes) != 0;
}

// Lets others see a change, or act between this access and the next.
void consider_yielding(Warp& warp, const Instruction& instruction, bool signalled) {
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

// Has `transfer` move one lane's bytes, and shows the spin detector what the lane read. Returns
// whether memory that other threads can see has changed.
bool transfer_lane(Warp& warp, const CheckedLanes& memory, Transfer transfer) {
  const LaneAccess& access = memory.access;
  const Instruction& instruction = *access.instruction;
  const uint32_t lane = first_lane(memory.lanes);
  const std::byte* data = access.data + memory.index(lane);
  std::array<std::byte, kLargestAccess> before;
  std::memcpy(before.data(), data, access.bytes);
  transfer(warp, memory, access.data);
  if (access.space == Space::kLocal) return false;
  warp.grid.has_polled_outside |= access.space == Space::kGlobal;
  const size_t size = instruction.operation.type.bytes;
  const size_t observed = instruction.memory.discards ? 0 : instruction.output_count;
  for (size_t element = 0; element < observed; ++element) {
    uint64_t value = 0;
    std::memcpy(&value, &before[element * size], size);
    warp.spin.observe(scramble(access.address(lane)) + value);
  }
  return instruction.memory.writes && std::memcmp(before.data(), data, access.bytes) != 0;
}

}  // namespace

void load_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& load = *access.instruction;
  const uint32_t size = load.operation.type.bytes;
  for (uint32_t element = 0; element < load.memory.elements; ++element) {
    const std::span states(backing.states + backing.index(access, lane) + element * size, size);
    const auto [least, most] = std::ranges::minmax(states);
    if (most == ByteState::kOutside) return report_gap(warp, access, lane);
    if (most == ByteState::kDefined) continue;
    const ByteState state = least == ByteState::kDefined ? ByteState::kPartial : most;
    const size_t index = states.data() - backing.states;
    const std::vector<std::byte>& unknowns = owner_of(warp, access).unknowns;
    uint64_t unknown = 0;
    if (!unknowns.empty()) std::memcpy(&unknown, &unknowns[index], size);
    load_undefined(warp, load, element, lane, state, access.space, access.address(lane),
                   unknown != 0 ? unknown : unknown_at(index));
    if (unknown != 0 && access.space == Space::kLocal) recall_spilled(warp, load, element);
  }
}

void store_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& store = *access.instruction;
  const uint32_t size = store.operation.type.bytes;
  ByteState* states = backing.states + backing.index(access, lane);
  if (std::ranges::max(std::span(states, access.bytes)) == ByteState::kOutside) {
    return report_gap(warp, access, lane);
  }
  for (uint32_t element = 0; element < store.memory.elements; ++element) {
    const Operand& value = store.input(1 + element);
    const ByteState state = taint_of(warp, value).state(lane);
    std::fill_n(states + element * size, size, state);
    if (state == ByteState::kDefined) continue;
    if (access.space == Space::kLocal) warp.spilled = taint_of(warp, value);
    if (access.space == Space::kShared) {
      note_undefined_store(warp, store, block_under(warp, access),
                           Range::sized(access.address(lane) + element * size, size),
                           taint_of(warp, value));
    }
    OwnedMemory& memory = owner_of(warp, access);
    memory.unknowns.resize(memory.data.size());
    std::memcpy(&memory.unknowns[backing.index(access, lane) + element * size],
                &unknowns_of(warp, value)[lane], size);
  }
}

void check_against_tracked_copies(Warp& warp, const LaneAccess& access, Mask lanes) {
  ThreadBlock& block = block_under(warp, access);
  block.cluster.copies.check(warp, access, lanes);
  if (access.instruction->memory.writes && block.warpgroups != nullptr) {
    check_operands_in_flight(warp, block, access, lanes);
  }
  block.races.check(warp, access, lanes);
  if (warp.grid.code.model.has_bulk_copies) block.proxies.check(warp, access, lanes);
}

void check_global_load(Warp& warp, const LaneAccess& access, const KnownWindow& window) {
  Grid& grid = warp.grid;
  if (access.contiguous) {
    __builtin_prefetch(access.data + access.lowest + kPrefetchDistance);
    __builtin_prefetch(access.data + access.highest + kPrefetchDistance);
  }
  const bool is_by_thread = is_ordered_by_thread(grid) || access.instruction->memory.peeks;
  if (is_by_thread) record_outside(warp, access, access.lanes, window);
  Range previous;
  access.for_each_run(access.lanes, [&](uint32_t lane, uint32_t count) {
    const Range range = Range::sized(access.address(lane), count * access.bytes);
    if (previous.contains(range)) return;
    previous = range;
    if (is_by_thread
            ? grid.environment->is_defined(window, range)
            : grid.environment->read(window, range, warp.origin(*access.instruction, lane))) {
      return;
    }
    previous = {};
    for (uint32_t other = lane; other < lane + count; ++other) {
      taint_global_load(warp, access, window, other);
    }
  });
  if (!window.is_read_only) check_global_races(warp, access, access.lanes, window);
  if (grid.follows_caches && access.instruction->memory.cache != Cache::kCoherent) {
    grid.cached_lines.load(
        access, grid.has_imports ? view_of(warp).imports_of(first_lane(access.lanes)).seen : 0);
  }
}

void check_global_store(Warp& warp, const LaneAccess& access, const Window& window) {
  Grid& grid = warp.grid;
  const bool is_undefined = stores_undefined(warp, access);
  const bool is_by_thread = is_undefined || is_ordered_by_thread(grid);
  // A bulk copy is recorded when it ends.
  if (is_by_thread && !(access.instruction->memory.is_bulk() && grid.checks_races)) {
    record_outside(warp, access, access.lanes, window);
  }
  if (is_undefined) {
    store_undefined(warp, access, window);
  } else {
    access.for_each_run(access.lanes, [&](uint32_t lane, uint32_t count) {
      const Range range = Range::sized(access.address(lane), count * access.bytes);
      is_by_thread ? grid.environment->set_defined(window, range, true)
                   : grid.environment->write(window, range, warp.origin(*access.instruction, lane));
    });
  }
  check_global_races(warp, access, access.lanes, window);
  if (grid.follows_caches) grid.cached_lines.store(access, access.lanes);
}

// One lane goes at a time, since each lane's access may order the next one's.
void access_strongly(Warp& warp, const Instruction& instruction, Mask lanes, Transfer transfer) {
  const MemoryUse& use = instruction.memory;
  // In a shuffled order any lane may be the first.
  const uint32_t start = warp.grid.config.order != 0 ? warp.grid.random.below(kLanes) : 0;
  bool signalled = false;
  for_each_region(warp, instruction, lanes, [&](const LaneAccess& access, const Backing& backing) {
    if (use.reads && use.writes) check_update_space(warp, access);
    for (const uint32_t turn : each(std::rotr(access.lanes, static_cast<int>(start)))) {
      const uint32_t lane = (turn + start) % kLanes;
      define_strongly(warp, access, backing, lane);
      order_and_check(warp, access, backing.window, lane,
                      use.writes && !is_failed_swap(warp, access, backing, lane));
      if (!transfer_lane(warp, {access, lane_bit(lane), backing.lane_stride}, transfer)) continue;
      ++warp.grid.changes;
      signalled = signalled || (use.scope == Scope::kSystem && access.space == Space::kGlobal);
    }
  });
  if (std::exchange(warp.grid.has_open_tick, false)) warp.grid.outside->end_tick();
  consider_yielding(warp, instruction, signalled);
}

}  // namespace heddle::sim::ptx::detail
