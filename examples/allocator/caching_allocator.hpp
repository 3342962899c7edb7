// A caching allocator that keeps freed blocks and hands them out again, on any stream.
//
// To CUDA a cached block is still allocated, so a mistake here is invisible to it. The three
// annotations tell Heddle where a block's life begins and ends.
#pragma once

#include <cuda_runtime.h>
#include <heddle/annotate.h>

#include <map>
#include <mutex>
#include <new>

class CachingAllocator {
 public:
  // The second is a common mistake, kept to show how it is found.
  enum class Reuse { kAfterLastUse, kAtOnce };

  explicit CachingAllocator(Reuse reuse = Reuse::kAfterLastUse) : reuse_(reuse) {}
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;

  ~CachingAllocator() {
    heddle_pool_expect_empty(this);
    for (const auto& [bytes, block] : cached_) {
      cudaFree(block.memory);
      cudaEventDestroy(block.last_use);
    }
  }

  void* allocate(size_t bytes, cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    Block block = {.bytes = bytes};
    if (const auto fit = cached_.lower_bound(bytes); fit != cached_.end()) {
      block = cached_.extract(fit).mapped();
      if (reuse_ == Reuse::kAfterLastUse) cudaStreamWaitEvent(stream, block.last_use);
    } else {
      if (cudaMalloc(&block.memory, bytes) != cudaSuccess) throw std::bad_alloc();
      cudaEventCreateWithFlags(&block.last_use, cudaEventDisableTiming);
    }
    live_[block.memory] = block;
    heddle_pool_hand_out(this, block.memory, bytes, stream);
    return block.memory;
  }

  // Work that is already in `stream` may go on using the block.
  void release(void* memory, cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    const Block block = live_.extract(memory).mapped();
    heddle_pool_take_back(this, memory, stream);
    cudaEventRecord(block.last_use, stream);
    cached_.emplace(block.bytes, block);
  }

 private:
  struct Block {
    void* memory = nullptr;
    size_t bytes = 0;
    cudaEvent_t last_use = nullptr;
  };

  Reuse reuse_;
  std::mutex mutex_;
  std::multimap<size_t, Block> cached_;  // By size.
  std::map<void*, Block> live_;
};
