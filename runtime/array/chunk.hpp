// The memory behind arrays, in two parts with different lifetimes.
//
// Handles share a Chunk. Operations refer only to its Buffer, which needs no count: when the last
// handle goes, the buffer's deletion is pushed behind all its uses. The memory is allocated by the
// first operation that writes it.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/array/runtime.hpp"

namespace heddle::runtime {

struct Buffer {
  Buffer(Storage& owner, size_t bytes) : storage(&owner), allocation{bytes} {}
  Buffer(const Buffer& lender, Mark ready)
      : variable(ready), allocation{lender.allocation.bytes, nullptr, lender.allocation.data} {}

  // Call only while holding a write on the variable.
  void allocate(Stream& stream, const char* writer);

  std::byte* at(size_t offset) const { return static_cast<std::byte*>(allocation.data) + offset; }

  Variable variable;
  Storage* storage = nullptr;  // Null if the memory is another buffer's.
  Allocation allocation;
};

class Chunk {
 public:
  // Room for `bytes`. Waits for earlier operations if the device is crowded.
  Chunk(Runtime& runtime, Device device, size_t bytes);
  // Takes over a buffer that borrows its memory. With none, the chunk only stands for an array.
  Chunk(Runtime& runtime, Device device, std::unique_ptr<Buffer> borrowed);
  ~Chunk();
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  // Both throw if what they name is gone, or never existed.
  Runtime& runtime() const;
  Buffer& buffer() const;

  const Device device;
  std::atomic<uint64_t> version = 0;  // Counts changes in place, which spoil recorded inputs.
  bool read_only = false;
  bool expired = false;  // Its memory was borrowed, and has gone back.

 private:
  std::shared_ptr<Runtime*> link_;
  std::unique_ptr<Buffer> buffer_;
};

}  // namespace heddle::runtime
