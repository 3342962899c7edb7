// Both heaps keep one free list for each size class, and never split or merge blocks.
#include "sim/process/heap.hpp"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstring>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim {
namespace {

using address_map::kPage;
using address_map::kPersistentHeap;
using address_map::kSimulatorHeap;

// Just before every block.
struct Header {
  uint32_t size_class;
  uint32_t padding;  // Bytes skipped for alignment.
  Header* next_free;
};

// Steps of 16 bytes up to 256, then four classes for each doubling.
constexpr uint32_t kEvenClasses = 16;
constexpr uint32_t kClasses = kEvenClasses + 4 * 32;

uint32_t class_of(uint64_t bytes) {
  if (bytes <= 256) return bytes == 0 ? 0 : (bytes - 1) / 16;
  const int top = std::bit_width(bytes - 1) - 1;
  return kEvenClasses + 4 * (top - 8) + ((bytes - 1) >> (top - 2) & 3);
}

uint64_t capacity_of(uint32_t size_class) {
  if (size_class < kEvenClasses) return 16 * (size_class + 1);
  const uint32_t step = size_class - kEvenClasses;
  return uint64_t{5 + step % 4} << (step / 4 + 6);
}

using FreeLists = std::array<Header*, kClasses>;

// At the start of the persistent heap, where it outlives roll-backs and can be shared with
// children.
struct alignas(16) PersistentState {
  uint64_t used;
  bool shared;
  FreeLists free;
  std::array<void*, static_cast<size_t>(PersistentRoot::kCount)> roots;
};

PersistentState& persistent_state() {
  HEDDLE_ASSERT(address_map::reserve());
  return *reinterpret_cast<PersistentState*>(kPersistentHeap.begin);
}

constinit Region* ordinary_region = nullptr;
constinit FreeLists ordinary_free{};

void* take_persistent(uint64_t bytes) {
  PersistentState& state = persistent_state();
  const Address begin = kPersistentHeap.begin + sizeof(PersistentState) + state.used;
  if (bytes > kPersistentHeap.end - begin) return nullptr;
  state.used += bytes;
  return reinterpret_cast<void*>(begin);
}

void* take_ordinary(uint64_t bytes) {
  if (ordinary_region == nullptr) {
    ordinary_region =
        &Region::open({kSimulatorHeap.begin + Region::kTableBytes, kSimulatorHeap.end},
                      Region::Contents::kUnspecified);
  }
  return ordinary_region->take(bytes, sizeof(Header));
}

Header* header_of(const void* block) {
  return static_cast<Header*>(const_cast<void*>(block)) - 1;
}

void* allocate_padded(size_t bytes, size_t alignment) {
  const auto start = reinterpret_cast<Address>(own_heap::allocate(bytes + alignment, 1));
  if (start == 0) return nullptr;
  const uint32_t size_class = header_of(reinterpret_cast<void*>(start))->size_class;
  auto* block = reinterpret_cast<void*>(round_up(start, alignment));
  *header_of(block) = {size_class, static_cast<uint32_t>(round_up(start, alignment) - start)};
  return block;
}

}  // namespace

void*& persistent_root(PersistentRoot root) {
  return persistent_state().roots[static_cast<size_t>(root)];
}

namespace own_heap {

void* allocate(size_t bytes, size_t alignment) {
  if (alignment > sizeof(Header)) return allocate_padded(bytes, alignment);
  const uint32_t size_class = class_of(bytes);
  if (size_class >= kClasses) return nullptr;
  const bool persistent = PersistentScope::active();
  Header*& first = (persistent ? persistent_state().free : ordinary_free)[size_class];
  Header* header = first;
  if (header != nullptr) {
    first = header->next_free;
  } else {
    const uint64_t total = sizeof(Header) + capacity_of(size_class);
    header = static_cast<Header*>(persistent ? take_persistent(total) : take_ordinary(total));
    if (header == nullptr) return nullptr;
  }
  *header = {size_class, 0};
  return header + 1;
}

void release(void* block) {
  const Address start = reinterpret_cast<Address>(block) - header_of(block)->padding;
  Header* header = header_of(reinterpret_cast<void*>(start));
  const uint64_t capacity = capacity_of(header->size_class);
  if (capacity >= kReturnedToSystem) {
    system_call(SYS_madvise, round_up(start, kPage), capacity - kPage, MADV_DONTNEED);
  }
  FreeLists& lists = kPersistentHeap.contains(start) ? persistent_state().free : ordinary_free;
  header->next_free = std::exchange(lists[header->size_class], header);
}

bool owns(const void* block) {
  return Range{kSimulatorHeap.begin, kPersistentHeap.end}.contains(
      reinterpret_cast<Address>(block));
}

size_t usable_size(const void* block) {
  return capacity_of(header_of(block)->size_class) - header_of(block)->padding;
}

void share_persistent(bool shared) {
  if (persistent_state().shared == shared) return;
  const long copy =
      system_call(SYS_mmap, 0, kPersistentHeap.size(), PROT_READ | PROT_WRITE,
                  (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  HEDDLE_ASSERT(copy > 0);
  std::memcpy(reinterpret_cast<void*>(copy), &persistent_state(),
              sizeof(PersistentState) + persistent_state().used);
  const long moved = system_call(SYS_mremap, copy, kPersistentHeap.size(), kPersistentHeap.size(),
                                 MREMAP_MAYMOVE | MREMAP_FIXED, kPersistentHeap.begin);
  HEDDLE_ASSERT(static_cast<Address>(moved) == kPersistentHeap.begin);
  persistent_state().shared = shared;  // Not sooner: another process may share the old heap.
}

}  // namespace own_heap
}  // namespace heddle::sim
