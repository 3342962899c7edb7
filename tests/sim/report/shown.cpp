// Programs whose timelines are known.
#include <cuda_runtime.h>
#include <unistd.h>

#include <barrier>
#include <mutex>
#include <thread>

#include "heddle/annotate.h"

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

constexpr size_t kMiB = 1 << 20;

// The first two fills are ordered by an event. The third races with the second, and not the first.
SCENARIO(three_fills, "race") {
  void* block = nullptr;
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t filled = nullptr;
  cudaMalloc(&block, 64);
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&filled);
  cudaMemsetAsync(block, 1, 64, first);
  cudaEventRecord(filled, first);
  cudaStreamWaitEvent(second, filled);
  cudaMemsetAsync(block, 2, 64, second);
  cudaMemsetAsync(block, 3, 64, first);
  cudaDeviceSynchronize();
}

// It ends with one block of a 4 MiB pool handed out, and a request refused.
SCENARIO(a_pool, "pass") {
  static char* pool = nullptr;
  void* plain = nullptr;
  cudaMalloc(&pool, 4 * kMiB);
  cudaMalloc(&plain, 2 * kMiB);
  heddle_pool_hand_out(&pool, pool, kMiB, HEDDLE_NO_STREAM);
  heddle_pool_hand_out(&pool, pool + 2 * kMiB, 1000, HEDDLE_NO_STREAM);
  cudaFree(plain);
  heddle_pool_take_back(&pool, pool, HEDDLE_NO_STREAM);
  cudaMalloc(&plain, kMiB * kMiB);
}

SCENARIO(awkward_words, "crash") {
  const char* words = "</script><img id=injected>]]>&\"'\\{{script}}\x1b[31m\xff é";
  heddle_name_thread(words);
  std::puts(words);
  std::abort();
}

// Three threads share a name, and each holds the mutex that the next one wants. A fourth of
// that name waits behind them, and is no part of the cycle.
SCENARIO(namesakes_in_a_cycle, "deadlock") {
  static std::mutex mutexes[4];
  static std::barrier all_hold_one(4);
  const auto work = [](int held, int wanted) {
    heddle_name_thread("worker");
    const std::lock_guard first(mutexes[held]);
    all_hold_one.arrive_and_wait();
    const std::lock_guard second(mutexes[wanted]);
  };
  const std::jthread bystander(work, 3, 1);
  const std::jthread first(work, 0, 2);
  const std::jthread second(work, 1, 0);
  const std::jthread third(work, 2, 1);
}

// Each round is six events.
SCENARIO(many_rounds, "crash") {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  for (int round = std::atoi(scenario_arguments[0]); round > 0; --round) {
    void* block = nullptr;
    cudaMalloc(&block, size_t{512} * (1 + round / 100 % 50));
    cudaMemsetAsync(block, 0, 4, stream);
    cudaStreamSynchronize(stream);
    cudaFree(block);
  }
  std::abort();
}

SCENARIO(two_threads, "pass") {
  static std::mutex mutex;
  const std::jthread other([] { const std::lock_guard lock(mutex); });
  const std::lock_guard lock(mutex);
}

SCENARIO(fails_once_told, "") {
  while (access(scenario_arguments[0], F_OK) != 0) {
  }
  std::abort();
}
