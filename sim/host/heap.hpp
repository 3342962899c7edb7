// The program's heap.
//
// Each thread's slot has its own arena, so that an address depends on that thread's history and not
// on the schedule. Blocks have guard bytes between them, and a freed one is not used again until
// 64 MiB more have been freed. Blocks of 1 MiB and more lie apart, and are never used again.
#pragma once

#include <cstdint>

#include "sim/core/sites.hpp"
#include "sim/host/services.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim::host {

struct HeapBlock {
  Range range;
  uint64_t capacity = 0;              // Up to the next block's guard.
  const char* driver_noun = nullptr;  // What reports call it, if CUDA allocated it.
  // Where, when and by whom it was allocated and freed. They lie apart to keep the struct small.
  SiteId allocation_site = SiteId::kNone;
  SiteId free_site = SiteId::kNone;
  uint32_t allocation_tick = 0;
  uint32_t free_tick = 0;
  AgentId allocator{};
  AgentId freer{};
  bool live = true;
  // A thread has loaded its address with nothing to order that after the allocation. From then on
  // every access is compared with the allocation, which counts as a write.
  bool is_exposed = false;
};

// Null if no machine could give so much. host/fill.hpp says what the block holds.
void* allocate(uint64_t bytes, uint64_t alignment);
void* allocate_zeroed(uint64_t bytes);
// `is_write` makes it count as a write of the block, which can race.
void release(void* pointer, bool is_write);
void* reallocate(void* pointer, uint64_t bytes, bool is_write);

// `agent` has got `word` from an atomic variable, and has acquired whatever that gives. Short of a
// race, this is the only way to learn of a block without being ordered after its allocation. So
// allocations need no place in the history of accesses, where large ones would be costly.
void note_loaded_word(const Agent& agent, uint64_t word);

// Lets all that has been freed so far be used again.
void end_quarantine();

// The block, live or freed, to whose bytes or guards the address belongs. The pointer is good until
// the next allocation.
const HeapBlock* block_near(Address address);

// For each 16 bytes of small blocks: how many of them, from the first, may be touched.
inline uint8_t& usable_bytes(Address address) {
  return *reinterpret_cast<uint8_t*>(address_map::kHeapStates.begin +
                                     (address - address_map::kSmallBlocks.begin) / 16);
}

// True only if the range lies in a live block or outside the heap. False may mean that the quick
// test cannot tell: checks::is_usable then decides.
inline bool is_surely_usable(Range range) {
  if (!address_map::kSmallBlocks.contains(range.begin)) return !is_in_heap(range.begin);
  return range.begin % 16 + range.size() <= usable_bytes(range.begin);
}

}  // namespace heddle::sim::host
