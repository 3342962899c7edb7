#include "sim/host/heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>

#include "sim/base/address_table.hpp"
#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/core/outcome.hpp"
#include "sim/host/checks/heap.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/fill.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/region.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::host {
namespace {

using address_map::kHeapStates;
using address_map::kLargeBlocks;
using address_map::kPage;
using address_map::kSmallBlocks;

constexpr uint64_t kArenaBytes = kSmallBlocks.size() / stacks::kSlots;
constexpr uint64_t kLarge = 1 << 20;  // Blocks of this size and more lie in kLargeBlocks.
constexpr uint64_t kLargest = uint64_t{1} << 38;
constexpr uint64_t kQuarantineBytes = 64 << 20;
// Without probes, an overrun shows as a damaged guard and a stale read as this poison.
constexpr uint64_t kGuardBytes = 16;
constexpr uint8_t kGuard = 0xfb;
constexpr uint8_t kPoison = 0xdd;
constexpr uint64_t kMostPoisoned = 4096;

// The small blocks of one thread slot.
struct Arena {
  Region* data = nullptr;
  Region* states = nullptr;                      // Its part of `usable_bytes`.
  std::vector<HeapBlock> blocks;                 // In order of address.
  AddressTable<std::vector<uint32_t>> reusable;  // Indices of blocks, by capacity.
};

struct Heap {
  std::vector<Arena> arenas;
  std::deque<Address>
      quarantine;  // Freed small blocks that may not be used again yet, oldest first.
  uint64_t quarantined_bytes = 0;
  Region* large_region = nullptr;
  std::vector<HeapBlock> large_blocks;
  std::vector<uint32_t> large_block_of;  // For each MiB of the region.
};

uint8_t* bytes_at(Address address) {
  return reinterpret_cast<uint8_t*>(address);
}

Arena& arena_of(Heap& heap, size_t slot) {
  if (slot >= heap.arenas.size()) heap.arenas.resize(slot + 1);
  Arena& arena = heap.arenas[slot];
  if (arena.data == nullptr) {
    arena.data = &Region::open(Range::sized(kSmallBlocks.begin + slot * kArenaBytes, kArenaBytes));
    arena.states =
        &Region::open(Range::sized(kHeapStates.begin + slot * kArenaBytes / 16, kArenaBytes / 16));
  }
  return arena;
}

// Larger blocks get wider guards, and few enough capacities that they can be used again.
uint64_t capacity_for(uint64_t bytes) {
  const uint64_t needed = bytes + std::clamp<uint64_t>(bytes / 4, 2 * kGuardBytes, 2048);
  return round_up(needed, std::max<uint64_t>(16, std::bit_floor(needed) / 8));
}

HeapBlock* place_small(Heap& heap, uint64_t bytes, uint64_t alignment) {
  Arena& arena = arena_of(heap, self().slot);
  const uint64_t capacity = capacity_for(bytes);
  std::vector<uint32_t>* reusable = alignment == 16 ? arena.reusable.find(capacity) : nullptr;
  if (reusable != nullptr && !reusable->empty()) {
    HeapBlock& block = arena.blocks[reusable->back()];
    reusable->pop_back();
    block = {Range::sized(block.range.begin, bytes), capacity};
    std::memset(bytes_at(block.range.begin), 0, bytes);
    checks::forget_accesses(Range::sized(block.range.begin, capacity));
    return &block;
  }
  arena.data->take(kGuardBytes, 16);
  const std::byte* place = arena.data->take(capacity, alignment);
  if (place == nullptr) checks::report_heap_exhausted();
  const Address states = arena.states->used().begin;
  arena.states->set_used(Range::sized(states, arena.data->used().size() / 16));
  return &arena.blocks.emplace_back(HeapBlock{Range::at(place, bytes), capacity});
}

HeapBlock* place_large(Heap& heap, uint64_t bytes, uint64_t alignment) {
  if (heap.large_region == nullptr) heap.large_region = &Region::open(kLargeBlocks);
  const uint64_t lead = std::max(alignment, kPage);
  const uint64_t span = round_up(lead + bytes + 16 * kPage, kLarge);
  const std::byte* place = heap.large_region->take(span, std::max(alignment, kLarge));
  if (place == nullptr) checks::report_heap_exhausted();
  heap.large_block_of.resize(heap.large_region->used().size() / kLarge, heap.large_blocks.size());
  return &heap.large_blocks.emplace_back(HeapBlock{Range::at(place + lead, bytes), span - lead});
}

HeapBlock* place_block(uint64_t bytes, uint64_t alignment) {
  checks::check_request(bytes);
  if (bytes > kLargest || alignment > kLargest) return nullptr;
  Heap& heap = state<Heap>();
  const bool large = bytes >= kLarge || alignment > kPage;
  HeapBlock& block = *(large ? place_large(heap, bytes, alignment)
                             : place_small(heap, bytes, std::max<uint64_t>(alignment, 16)));
  if (!large) {
    std::memset(&usable_bytes(block.range.begin), 16, bytes / 16);
    usable_bytes(block.range.end) = bytes % 16;
  }
  std::memset(bytes_at(block.range.end), kGuard, kGuardBytes);
  const Agent& agent = scheduler().current();
  block.allocation_site = sites().here();
  block.allocation_tick = agent.tick();
  block.allocator = agent.id();
  return &block;
}

// The block whose bytes or guards are nearest to the address.
HeapBlock* find_block(Heap& heap, Address address) {
  if (kLargeBlocks.contains(address)) {
    const uint64_t index = (address - kLargeBlocks.begin) / kLarge;
    return index < heap.large_block_of.size() ? &heap.large_blocks[heap.large_block_of[index]]
                                              : nullptr;
  }
  const uint64_t slot = (address - kSmallBlocks.begin) / kArenaBytes;
  if (slot >= heap.arenas.size() || heap.arenas[slot].blocks.empty()) return nullptr;
  std::vector<HeapBlock>& blocks = heap.arenas[slot].blocks;
  const auto start_of = [](const HeapBlock& block) { return block.range.begin; };
  // Most blocks that are looked for are young.
  constexpr ptrdiff_t kYoung = 16;
  auto first = blocks.end() - std::min(kYoung, std::ssize(blocks));
  if (address + kGuardBytes < start_of(*first)) first = blocks.begin();
  const auto after =
      std::ranges::upper_bound(first, blocks.end(), address + kGuardBytes, {}, start_of);
  return &*(after == blocks.begin() ? after : after - 1);
}

void shorten_quarantine(Heap& heap, uint64_t most_bytes) {
  while (heap.quarantined_bytes > most_bytes) {
    const HeapBlock& oldest = *find_block(heap, heap.quarantine.front());
    heap.quarantine.pop_front();
    heap.quarantined_bytes -= oldest.capacity;
    Arena& arena = heap.arenas[(oldest.range.begin - kSmallBlocks.begin) / kArenaBytes];
    arena.reusable[oldest.capacity].push_back(&oldest - arena.blocks.data());
  }
}

void quarantine(Heap& heap, const HeapBlock& block) {
  heap.quarantine.push_back(block.range.begin);
  heap.quarantined_bytes += block.capacity;
  shorten_quarantine(heap, kQuarantineBytes);
}

// Makes `is_surely_usable` false for all of a small block.
void fail_quick_test(const HeapBlock& block) {
  std::memset(&usable_bytes(block.range.begin), 0, block.range.size() / 16 + 1);
}

void free_block(HeapBlock& block, bool is_write) {
  const SiteId site = sites().here();
  const uint8_t* guard = bytes_at(block.range.end);
  if (std::count(guard, guard + kGuardBytes, kGuard) != kGuardBytes) {
    checks::report_damaged_guard(block, site);
  }
  Agent& agent = scheduler().current();
  if (is_write && checks::races_with_allocation(agent, block)) {
    checks::report_bad_access(agent, block.range, Access::kWrite, site);
  }
  if (is_write && can_race(block.range)) checks::check_free(agent, block.range, site);
  block.live = false;
  block.free_site = site;
  block.free_tick = agent.tick();
  block.freer = agent.id();
  if (kLargeBlocks.contains(block.range.begin)) {
    system_call(SYS_madvise, block.range.begin, block.capacity, MADV_DONTNEED);
    checks::forget_accesses(block.range);
    return;
  }
  fail_quick_test(block);
  if (settings().wants(Kind::kUseAfterFree) && !may_go_on_after_findings()) {
    std::memset(bytes_at(block.range.begin), kPoison, std::min(block.range.size(), kMostPoisoned));
  }
  quarantine(state<Heap>(), block);
}

// Null, after a report, if `free` may not be given this pointer.
HeapBlock* block_to_free(void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  HeapBlock* block = is_in_heap(address) ? find_block(state<Heap>(), address) : nullptr;
  if (block != nullptr && block->range.begin == address && block->live &&
      block->driver_noun == nullptr) {
    return block;
  }
  checks::report_bad_free(address, block);
  return nullptr;
}

}  // namespace

void* allocate(uint64_t bytes, uint64_t alignment) {
  const HeapBlock* block = place_block(bytes, alignment);
  if (block == nullptr) return nullptr;
  fill_new_block(*block);
  return bytes_at(block->range.begin);
}

void* allocate_zeroed(uint64_t bytes) {
  const HeapBlock* block = place_block(bytes, 16);
  return block != nullptr ? bytes_at(block->range.begin) : nullptr;
}

void release(void* pointer, bool is_write) {
  if (HeapBlock* block = block_to_free(pointer)) free_block(*block, is_write);
}

void* reallocate(void* pointer, uint64_t bytes, bool is_write) {
  const HeapBlock* old = block_to_free(pointer);
  if (old == nullptr) return nullptr;
  const uint64_t kept = std::min(bytes, old->range.size());
  void* moved = allocate(bytes, 16);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, pointer, kept);
  follow_copy(Range::at(pointer, kept), reinterpret_cast<Address>(moved));
  release(pointer, is_write);
  return moved;
}

void note_loaded_word(const Agent& agent, uint64_t word) {
  // Lock-free code keeps counters and marks in the bits that addresses do not use.
  const Address address = word << 16 >> 16;
  HeapBlock* block = is_in_heap(address) ? find_block(state<Heap>(), address) : nullptr;
  if (block == nullptr || !block->live || block->is_exposed ||
      agent.clock().covers({block->allocation_tick, block->allocator}) ||
      !settings().wants(Kind::kRace)) {
    return;
  }
  block->is_exposed = true;
  if (kSmallBlocks.contains(address)) fail_quick_test(*block);
}

void end_quarantine() {
  shorten_quarantine(state<Heap>(), 0);
}

const HeapBlock* block_near(Address address) {
  return is_in_heap(address) ? find_block(state<Heap>(), address) : nullptr;
}

void* allocate_driver_block(uint64_t bytes, uint64_t alignment, const char* noun) {
  HeapBlock* block = place_block(bytes, alignment);
  if (block == nullptr) return nullptr;
  block->driver_noun = noun;
  return bytes_at(block->range.begin);
}

void release_driver_block(void* block) {
  HeapBlock* found = find_block(state<Heap>(), reinterpret_cast<Address>(block));
  HEDDLE_ASSERT(found != nullptr && found->driver_noun != nullptr);
  free_block(*found, true);
}

Range heap_block_at(Address address) {
  const HeapBlock* block = block_near(address);
  return block != nullptr && block->live && block->range.contains(address) ? block->range : Range{};
}

}  // namespace heddle::sim::host
