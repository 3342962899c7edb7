// The stacks of simulated threads, each at the top of its own numbered slot of the address map.
//
// To clear a stack between executions we must know how deep it has been. So while depths are
// tracked, pages below the deepest point are inaccessible, and a fault on one lowers that point.
//
// The simulator runs on the same stacks, and a small one has no room for its frames. So below each
// stack lies a reserve. A fault there opens it if the simulator is running, and is an overflow if
// the program is. It is closed again when the program takes over.
#pragma once

#include <cstddef>

#include "sim/base/access.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim::stacks {

inline constexpr size_t kSlots = 1024;
inline constexpr uint64_t kSlotBytes = address_map::kStacks.size() / kSlots;
inline constexpr uint64_t kMaxBytes = kSlotBytes / 2;

constexpr Address top_of(size_t slot) {
  return address_map::kStacks.begin + (slot + 1) * kSlotBytes;
}

constexpr size_t slot_at(Address address) {
  return (address - address_map::kStacks.begin) / kSlotBytes;
}

// Makes the top `bytes` of the slot usable. Slots are first opened in rising order.
Range open(size_t slot, uint64_t bytes);
// Empties and closes every slot, for another world. Region::close_all must follow.
void close_all();

// Starts tracking depths. `in_use` gives the lowest address that an open slot needs now.
void track_depths(Address (*in_use)(size_t slot));
void stop_tracking();
// Tells each open slot's Region how deep the slot has been, and lets a restore write that deep.
void update_regions();

enum class Fault {
  kElsewhere,  // The address is in no open slot.
  kRepaired,   // The stack has grown, and the instruction can be tried again.
  kOverflow,
};
// For the handler of SIGSEGV. `by_simulator` is whether the simulator was running.
Fault handle_fault(Address address, bool by_simulator);

}  // namespace heddle::sim::stacks
