// All the memory of one device: its pool, and the scratch space cut from it.
#pragma once

#include "runtime/base/error.hpp"
#include "runtime/storage/pool.hpp"
#include "runtime/storage/scratch.hpp"

namespace heddle::runtime {

struct Storage {
  Storage(Device device, const PoolOptions& options) : pool(device, options), scratch(pool) {}

  // As Pool::allocate, but gives up the scratch space before it fails.
  void allocate(Allocation& allocation, Stream& stream) {
    try {
      pool.allocate(allocation, stream);
    } catch (const OutOfMemoryBesideScratch&) {
      scratch.release();  // Unless another thread has since; there is new room either way.
      pool.allocate(allocation, stream);
    }
  }

  void empty_cache() {
    scratch.release();
    pool.empty_cache();
  }

  Pool pool;
  Scratch scratch;
};

}  // namespace heddle::runtime
