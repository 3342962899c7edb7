// The simulator's operator new, which is private to its library: a program may replace the global.
#include <cstdlib>
#include <new>

#include "sim/base/assert.hpp"
#include "sim/process/heap.hpp"

namespace own_heap = heddle::sim::own_heap;

void* operator new(size_t bytes, std::align_val_t alignment) {
  void* block = own_heap::allocate(bytes, static_cast<size_t>(alignment));
  HEDDLE_ASSERT(block != nullptr);
  return block;
}

void* operator new(size_t bytes) {
  return operator new (bytes, std::align_val_t{1});
}

void* operator new[](size_t bytes) {
  return operator new(bytes);
}

void operator delete(void* block) noexcept {
  own_heap::owns(block) ? own_heap::release(block) : std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept {
  operator delete(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}

void operator delete(void* block, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}

void operator delete[](void* block) noexcept {
  operator delete(block);
}

void operator delete[](void* block, size_t /*bytes*/) noexcept {
  operator delete(block);
}
