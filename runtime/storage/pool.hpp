// The memory pool of one device. Its policy:
//
// - A request is rounded up, and served only by a block of just that size. Blocks are never split,
//   so any cached block can go back to the driver.
// - A block that is taken back belongs to one stream, which is first made to wait for the block's
//   other users. That stream reuses it at once; another first waits for it, by an event.
// - When the driver refuses, the pool waits for the GPU work on its cached blocks, frees them all
//   and asks again. Only then does it throw OutOfMemory.
// - Memory is announced when its operation is pushed and allocated when that runs. While all that
//   is announced fits the device, the order of operations cannot matter. Otherwise the pool is
//   "crowded", and the pusher should let earlier work and its deletions go first.
//
// Any thread may call any method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/base/device.hpp"
#include "runtime/base/error.hpp"
#include "runtime/engine/stream.hpp"

namespace heddle::runtime {

enum class PoolKind : uint8_t {
  kExactSize,   // Whole 4 KiB pages; above 2 MiB, the driver's own steps of 2 MiB.
  kPowerOfTwo,  // Wastes up to half, and reuses more when sizes vary.
  kNone,        // No rounding and no cache: every release waits for the GPU.
};

struct PoolOptions {
  PoolKind kind = PoolKind::kExactSize;
  size_t limit = SIZE_MAX;  // The most that the pool of one GPU may hold.
};

// Bytes after rounding. The first four add up to what the pool has from the driver.
struct MemoryStatistics {
  size_t live = 0;         // In arrays that a handle refers to.
  size_t workspace = 0;    // Scratch space.
  size_t waiting = 0;      // In arrays with no handle left, until their last operation has run.
  size_t cached = 0;       // Ready for reuse.
  size_t peak = 0;         // The most that the four have ever added up to.
  size_t peak_in_use = 0;  // The same without the cache.

  size_t held() const { return live + workspace + waiting + cached; }
};

struct Allocation {
  size_t bytes = 0;  // As requested.
  size_t MemoryStatistics::*account = &MemoryStatistics::live;
  void* data = nullptr;
};

// Scratch space held some of the memory at the moment when a request failed.
class OutOfMemoryBesideScratch : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

class Pool {
 public:
  Pool(Device device, const PoolOptions& options);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  static size_t round_up(PoolKind kind, size_t bytes);

  // Returns whether the pool is now crowded. Every announcement is withdrawn in the end.
  bool announce(size_t bytes);
  void withdraw(size_t bytes);

  // Sets `allocation.data`, for work enqueued on `stream` from now on. Zero bytes get no memory.
  void allocate(Allocation& allocation, Stream& stream);
  // The last handle is gone: counts the allocation as waiting.
  void abandon(Allocation& allocation);
  // Takes the memory back, if there is any. `users` is all the GPU work that may still touch it.
  void release(Allocation& allocation, std::span<const Mark> users);

  void empty_cache();
  MemoryStatistics statistics() const;

 private:
  struct CachedBlock {
    void* data;
    Mark free_from;
  };

  void* reuse(size_t size, Stream& stream);
  void* ask_driver(size_t size);
  void give_to_driver(const CachedBlock& block);
  bool free_cached(bool wait);
  size_t free_on_device() const;
  size_t announced_size(size_t bytes) const;
  [[noreturn]] void throw_out_of_memory(size_t bytes) const;

  const Device device_;
  const PoolOptions options_;
  mutable std::mutex mutex_;
  std::map<size_t, std::vector<CachedBlock>> cache_;  // By size; the newest last.
  MemoryStatistics statistics_;
  size_t announced_ = 0;
  size_t capacity_ = 0;  // What the pool could hold when it last asked the driver.
};

}  // namespace heddle::runtime
