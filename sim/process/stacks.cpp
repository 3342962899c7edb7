#include "sim/process/stacks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <vector>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim::stacks {
namespace {

using address_map::kPage;

// Page protections outlast a roll-back, so what we know of them must too.
struct Depths {
  bool tracked = false;
  std::array<uint64_t, kSlots> accessible{};  // Bytes below the top.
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
}

void cut_to(size_t slot, uint64_t bytes) {
  const Address bottom = top_of(slot) - kSlotBytes;
  system_call(SYS_madvise, bottom, kSlotBytes - bytes, MADV_DONTNEED);
  system_call(SYS_mprotect, bottom, kSlotBytes - bytes, PROT_NONE);
  depths().accessible[slot] = bytes;
}

}  // namespace

Range open(size_t slot, uint64_t bytes) {
  HEDDLE_ASSERT(slot <= slots.size() && slot < kSlots);
  bytes = round_up(bytes, kPage);
  const Address top = top_of(slot);
  if (slot == slots.size()) slots.push_back({&Region::open({top - kSlotBytes, top}), 0});
  slots[slot].bytes = bytes;
  if (!depths().tracked) make_accessible(slot, bytes);
  if (depths().accessible[slot] > bytes) cut_to(slot, bytes);
  return {top - bytes, top};
}

void close_all() {
  for (size_t slot = 0; slot < slots.size(); ++slot) cut_to(slot, 0);
  slots.clear();
}

void track_depths(Address (*in_use)(size_t slot)) {
  depths().tracked = true;
  for (size_t slot = 0; slot < kSlots && depths().accessible[slot] != 0; ++slot) {
    // A suspended fiber's last frames lie a little below the address that it noted.
    constexpr uint64_t kMargin = 1024;
    cut_to(slot, slot < slots.size() ? round_up(top_of(slot) - in_use(slot) + kMargin, kPage) : 0);
  }
  update_regions();
}

void stop_tracking() {
  depths().tracked = false;
}

void update_regions() {
  const Depths& known = depths();
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    slots[slot].region->set_used({top_of(slot) - known.accessible[slot], top_of(slot)});
  }
}

Fault handle_fault(Address address) {
  if (!address_map::kStacks.contains(address)) return Fault::kElsewhere;
  const size_t slot = slot_at(address);
  if (slot >= slots.size()) return Fault::kElsewhere;
  const uint64_t depth = round_up(top_of(slot) - address, kPage);
  if (depth > slots[slot].bytes) return Fault::kOverflow;
  make_accessible(slot, depths().tracked ? depth : slots[slot].bytes);
  return Fault::kRepaired;
}

}  // namespace heddle::sim::stacks
