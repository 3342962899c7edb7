// Checks accesses against what is not the heap: frames, local and global variables, and mappings.
//
// Variables have no guard bytes between them, and one that follows an array can be used rightly
// through a pointer that equals the array's end. So an overrun shows in only two ways:
//   - One access, such as a copy, begins inside a variable and ends outside it.
//   - A *sweep* leaves a variable: one instruction in a loop has moved through it in even steps.
//
// The inline functions run for every probed access and call. They only decide whether a check is
// needed, from what earlier checks have left in `Bounds`.
#pragma once

#include <array>

#include "sim/host/thread.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::host {

struct Bounds {
  // What one call adds to `activity`, where an access adds 1.
  static constexpr uint32_t kCall = 1 << 16;

  // The latest accesses of one instruction.
  struct Sweep {
    Address who = 0;  // Tells instructions apart, and the frames in which they run.
    Address address = 0;
    int64_t step = 0;
    uint32_t activity = 0;
    uint32_t pause = 0;  // The activity between the last two.
    Range allowed;       // The sweep needs no check while it stays in here.
    uint64_t generation = 0;
  };
  // Bytes that were found to be alive.
  struct Alive {
    Range range;
    uint64_t generation = 0;
    const Agent* only_for = nullptr;  // They were checked for their own thread, which needs less.
    // A block can end with no return. Its variables are checked again once this thread has
    // released.
    const Thread* block_owner = nullptr;
    uint32_t tick = 0;
  };
  // When a function with probes was last entered at some place in a stack.
  struct Entry {
    Address key = 0;
    Epoch when;
  };

  static size_t entry_index(Address stack_pointer) {
    return (stack_pointer / 16 + stack_pointer / stacks::kSlotBytes * 41) % 256;
  }
  static Address entry_key(Address stack_pointer, Address return_address) {
    return stack_pointer + (return_address << 24);
  }
  Alive& alive_at(Address address) { return alive[(address / 16 + address / 512) % alive.size()]; }

  Range restricted;  // The least range that covers all pages which are unmapped or protected.
  uint32_t activity = 0;
  bool has_probes = false;
  // It advances when a frame returns that a check has relied on, which outdates all that is kept.
  uint64_t generation = 1;
  std::array<Range, 16> open_pages;  // Within `restricted`: by instruction, and read or write.
  std::array<Alive, 32> alive;
  std::array<Sweep, 128> sweeps;
  std::array<Entry, 256> entries;
  // By stack slot: how far below the slot's top the deepest frame ends that a check has relied on.
  std::array<uint32_t, stacks::kSlots> relied_depth{};
};

// services.hpp declares check_bounds. This is the same for a C library function. It is called from
// outside the simulator.
void check_bounds_in_library(Range range, Access access, Address caller);

// The slow parts of `check_probed_bounds`.
void check_pages_for_probe(Range range, Access access, Address caller, Range& open_pages);
void check_frame_for_probe(Range range, Access access, Address caller);
void check_sweep(Range range, Access access, Address caller, Bounds::Sweep& sweep);

// Whether the address is in the heap or in the program's mappings, where no variable lies.
constexpr bool is_allocated(Address address) {
  return Range{address_map::kMappings.begin, address_map::kLargeBlocks.end}.contains(address);
}

inline bool is_known_alive(Bounds& bounds, const Agent& agent, Range range) {
  const Bounds::Alive& alive = bounds.alive_at(range.begin);
  return alive.range.contains(range) && alive.generation == bounds.generation &&
         (alive.only_for == nullptr || alive.only_for == &agent) &&
         (alive.block_owner == nullptr || alive.block_owner->tick() == alive.tick);
}

// True only if `check_bounds` would find nothing in an atomic access.
inline bool is_surely_in_bounds(const Agent& agent, Range range) {
  Bounds& bounds = state<Bounds>();
  return !bounds.restricted.overlaps(range) &&
         (is_allocated(range.begin) || is_known_alive(bounds, agent, range));
}

// The next three are called from outside the simulator, with the program's own stack pointer.

[[gnu::always_inline]] inline void check_probed_bounds(Range range, Access access, Address caller,
                                                       Address stack_pointer) {
  Bounds& bounds = state<Bounds>();
  const uint32_t activity = ++bounds.activity;
  if (bounds.restricted.overlaps(range)) [[unlikely]] {
    Range& open = bounds.open_pages[caller / 4 % 8 * 2 + (writes(access) ? 1 : 0)];
    if (!open.contains(range)) check_pages_for_probe(range, access, caller, open);
  }
  if (is_allocated(range.begin)) return;
  const bool is_in_own_frames = range.begin - stack_pointer < stacks::kMaxBytes;
  if (!is_in_own_frames && address_map::kStacks.contains(range.begin) &&
      !is_known_alive(bounds, self(), range)) [[unlikely]] {
    check_frame_for_probe(range, access, caller);
  }
  Bounds::Sweep& sweep = bounds.sweeps[caller / 4 % bounds.sweeps.size()];
  const auto step = static_cast<int64_t>(range.begin - std::exchange(sweep.address, range.begin));
  if (step == 0) return;
  const Address who = caller + (stack_pointer << 24);
  const uint32_t pause = activity - std::exchange(sweep.activity, activity);
  if (step != sweep.step || pause != sweep.pause || who != sweep.who) {
    sweep.step = who == std::exchange(sweep.who, who) ? step : 0;
    sweep.pause = pause;
  } else if (!sweep.allowed.contains(range) || sweep.generation != bounds.generation) [[unlikely]] {
    check_sweep(range, access, caller, sweep);
  }
}

inline void note_function_entry(Address stack_pointer, Address return_address) {
  Bounds& bounds = state<Bounds>();
  bounds.activity += Bounds::kCall;
  bounds.entries[Bounds::entry_index(stack_pointer)] = {
      Bounds::entry_key(stack_pointer, return_address), self().epoch()};
}

inline void note_function_return(Address stack_pointer) {
  if (!address_map::kStacks.contains(stack_pointer)) return;
  Bounds& bounds = state<Bounds>();
  const size_t slot = stacks::slot_at(stack_pointer);
  if (stacks::top_of(slot) - stack_pointer > bounds.relied_depth[slot]) return;
  bounds.relied_depth[slot] = 0;
  ++bounds.generation;
}

}  // namespace heddle::sim::host
