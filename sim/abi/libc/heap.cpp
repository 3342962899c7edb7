// malloc and its kin. The simulator's own requests go to its own heap.
#include "sim/host/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/host/memory.hpp"
#include "sim/process/heap.hpp"

using namespace heddle::sim;

namespace {

void* allocate(size_t bytes, size_t alignment) {
  if (inside_simulator()) return own_heap::allocate(bytes, alignment);
  const SimulatorScope simulator;
  void* block = host::allocate(bytes, alignment);
  if (block == nullptr) errno = ENOMEM;
  return block;
}

}  // namespace

HEDDLE_EXPORT void* malloc(size_t bytes) noexcept {
  return allocate(bytes, 16);
}

HEDDLE_EXPORT void* calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  if (inside_simulator()) {
    void* block = own_heap::allocate(bytes, 16);
    return block != nullptr ? std::memset(block, 0, bytes) : nullptr;
  }
  const SimulatorScope simulator;
  void* block = host::allocate_zeroed(bytes);
  if (block == nullptr) errno = ENOMEM;
  return block;
}

HEDDLE_EXPORT void free(void* block) noexcept {
  if (block == nullptr) return;
  if (own_heap::owns(block)) return own_heap::release(block);
  const bool is_write = !inside_simulator() && host::is_race_checked(CALLER);
  const SimulatorScope simulator;
  host::release(block, is_write);
}

HEDDLE_EXPORT void* realloc(void* block, size_t bytes) noexcept {
  if (block == nullptr) return allocate(bytes, 16);
  if (bytes == 0) {
    free(block);
    return nullptr;
  }
  const SimulatorScope simulator;
  if (!own_heap::owns(block)) return host::reallocate(block, bytes, host::is_race_checked(CALLER));
  void* moved = own_heap::allocate(bytes, 16);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(bytes, own_heap::usable_size(block)));
  own_heap::release(block);
  return moved;
}

HEDDLE_EXPORT void* memalign(size_t alignment, size_t bytes) noexcept {
  return allocate(bytes, std::bit_ceil(std::min(alignment, size_t{1} << 62)));
}

HEDDLE_EXPORT void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

HEDDLE_EXPORT int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* result = allocate(bytes, alignment);
  if (result == nullptr) return ENOMEM;
  *block = result;
  return 0;
}

HEDDLE_EXPORT void* valloc(size_t bytes) noexcept {
  return allocate(bytes, address_map::kPage);
}

HEDDLE_EXPORT void* pvalloc(size_t bytes) noexcept {
  return valloc(round_up(bytes, address_map::kPage));
}

HEDDLE_EXPORT size_t malloc_usable_size(void* block) noexcept {
  if (own_heap::owns(block)) return own_heap::usable_size(block);
  const host::HeapBlock* found = host::block_near(reinterpret_cast<Address>(block));
  return found != nullptr ? found->range.size() : 0;
}
