#include "sim/process/stacks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <vector>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/region.hpp"
#include "sim/process/side.hpp"

namespace heddle::sim::stacks {
namespace {

using address_map::kPage;

constexpr uint64_t kReserveBytes = 8 << 20;

// Page protections outlast a roll-back, so what we know of them must too.
struct Depths {
  bool tracked = false;
  bool needs_guarding = false;  // Some slot has been accessible, or may be, below its stack.
  // These count bytes below the top.
  std::array<uint64_t, kSlots> accessible{};
  std::array<uint64_t, kSlots> deepest{};      // All below this is zero.
  std::array<uint64_t, kSlots> last_opened{};  // The size of the latest stack.
};

struct Slot {
  Region* region;
  uint64_t bytes;
};

// The open ones. Like the mappings that it describes, this belongs to the process and not to a
// world.
constinit std::vector<Slot> slots;

Depths& depths() {
  return persistent<Depths>(PersistentRoot::kStacks);
}

void make_accessible(size_t slot, uint64_t bytes) {
  HEDDLE_ASSERT(system_call(SYS_mprotect, top_of(slot) - bytes, bytes, PROT_READ | PROT_WRITE) ==
                0);
  depths().accessible[slot] = std::max(depths().accessible[slot], bytes);
  depths().deepest[slot] = std::max(depths().deepest[slot], bytes);
}

void cut_to(size_t slot, uint64_t bytes) {
  const Address bottom = top_of(slot) - kSlotBytes;
  system_call(SYS_madvise, bottom, kSlotBytes - bytes, MADV_DONTNEED);
  system_call(SYS_mprotect, bottom, kSlotBytes - bytes, PROT_NONE);
  depths().accessible[slot] = depths().deepest[slot] = bytes;
}

// Makes all that lies below the running thread's stack inaccessible. If the thread's frames reach
// that far it faults at once, and the program has overflowed its stack.
void guard_running_stack() {
  Depths& known = depths();
  if (!known.needs_guarding) detail::on_leaving = nullptr;
  const auto frame = reinterpret_cast<Address>(__builtin_frame_address(0));
  if (!address_map::kStacks.contains(frame)) return;
  const size_t slot = slot_at(frame);
  const uint64_t bytes = slots[slot].bytes;
  if (known.accessible[slot] <= bytes) return;
  const uint64_t depth = std::exchange(known.accessible[slot], bytes);
  // On the program's side the call would be trapped, which takes stack of its own.
  volatile bool& is_trapped = detail::on_program_side;
  is_trapped = false;
  system_call(SYS_mprotect, top_of(slot) - depth, depth - bytes, PROT_NONE);
  is_trapped = true;
}

void start_guarding() {
  depths().needs_guarding = true;
  detail::on_leaving = guard_running_stack;
}

}  // namespace

Range open(size_t slot, uint64_t bytes) {
  HEDDLE_ASSERT(slot <= slots.size() && slot < kSlots);
  bytes = round_up(bytes, kPage);
  const Address top = top_of(slot);
  if (slot == slots.size()) slots.push_back({&Region::open({top - kSlotBytes, top}), 0});
  slots[slot].bytes = bytes;
  if (!depths().tracked) make_accessible(slot, bytes);
  const uint64_t earlier = std::exchange(depths().last_opened[slot], bytes);
  if (earlier != 0 && earlier != bytes) start_guarding();
  return {top - bytes, top};
}

void close_all() {
  for (size_t slot = 0; slot < slots.size(); ++slot) cut_to(slot, 0);
  slots.clear();
}

void track_depths(Address (*in_use)(size_t slot)) {
  depths().tracked = true;
  for (size_t slot = 0; slot < kSlots && depths().deepest[slot] != 0; ++slot) {
    // A suspended fiber's last frames lie a little below the address that it noted.
    constexpr uint64_t kMargin = 1024;
    cut_to(slot, slot < slots.size() ? round_up(top_of(slot) - in_use(slot) + kMargin, kPage) : 0);
  }
  update_regions();
  // The checkpoint keeps this, so each execution asks whether an earlier one has left a reserve
  // open.
  detail::on_leaving = guard_running_stack;
}

void stop_tracking() {
  depths().tracked = false;
}

void update_regions() {
  const Depths& known = depths();
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (known.accessible[slot] < known.deepest[slot]) make_accessible(slot, known.deepest[slot]);
    slots[slot].region->set_used({top_of(slot) - known.deepest[slot], top_of(slot)});
  }
}

Fault handle_fault(Address address, bool by_simulator) {
  if (!address_map::kStacks.contains(address)) return Fault::kElsewhere;
  const size_t slot = slot_at(address);
  if (slot >= slots.size()) return Fault::kElsewhere;
  const uint64_t depth = round_up(top_of(slot) - address, kPage);
  const uint64_t bytes = slots[slot].bytes;
  if (depth > bytes + (by_simulator ? kReserveBytes : 0)) return Fault::kOverflow;
  if (depth > bytes) start_guarding();
  make_accessible(slot, depths().tracked ? depth : std::max(depth, bytes));
  return Fault::kRepaired;
}

}  // namespace heddle::sim::stacks
