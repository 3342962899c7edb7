// The scratch space that all operations on one GPU share. It grows to the largest request, and goes
// back to the pool when an array needs the room.
//
// An operation declares its use by holding a Lease while it enqueues. The lease is no engine
// variable: one would let an operation inside a user-defined operator queue behind an outer
// operation that waits for that operator.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/storage/pool.hpp"

namespace heddle::runtime {

class Scratch {
 public:
  // At least `bytes` of undefined contents, for work enqueued on `stream` while the lease lasts.
  // Its holder must not allocate or wait for operations.
  class Lease {
   public:
    Lease(Scratch& scratch, size_t bytes, Stream& stream);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    template <typename T = void>
    T* at(size_t offset = 0) const {
      return static_cast<T*>(static_cast<void*>(data_ + offset));
    }

   private:
    Scratch& scratch_;
    Stream& stream_;
    std::unique_lock<std::mutex> lock_;
    std::byte* data_ = nullptr;
  };

  explicit Scratch(Pool& pool) : pool_(pool) {}
  ~Scratch() { release(); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Gives the memory back to the pool.
  void release();

  // For recording a CUDA graph, when nothing runs. Its leases give this space's present address,
  // order nothing, and throw Error if they would have to grow it.
  Scratch stand_in();
  // Of a stand-in: all that it has leased.
  std::span<std::byte> used() const { return used_; }

 private:
  Scratch(Pool& pool, size_t bytes, std::byte* data)
      : pool_(pool), room_(bytes), used_(data, size_t{0}) {}

  void grow(size_t bytes, Stream& stream);

  Pool& pool_;
  std::mutex mutex_;
  Allocation allocation_{.account = &MemoryStatistics::workspace};
  Mark last_use_;
  std::optional<size_t> room_;  // Only in a stand-in.
  std::span<std::byte> used_;
};

// Cuts a workspace into typed pieces, each aligned for any type.
class WorkspaceLayout {
 public:
  // Returns the new piece's offset. Throws InvalidArgument if the total overflows.
  size_t add(int64_t count, size_t element_size);
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

}  // namespace heddle::runtime
