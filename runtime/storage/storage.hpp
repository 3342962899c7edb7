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
    } catch (const OutOfMemory&) {
      // Another thread may have given the scratch space back since, which fills the cache.
      if (!scratch.release() && pool.statistics().cached == 0) throw;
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
