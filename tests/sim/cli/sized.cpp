// Programs whose need of device memory is known.
#include <cuda_runtime.h>

#include <algorithm>
#include <thread>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

static void borrow(size_t bytes) {
  void* block = nullptr;
  REQUIRE(cudaMalloc(&block, bytes) == cudaSuccess);
  cudaFree(block);
}

// The peak is the sum only on schedules where the two overlap.
SCENARIO(overlapping, "") {
  const std::jthread other(borrow, size_t{20} << 30);
  borrow(size_t{6} << 30);
}

SCENARIO(adapting, "") {
  size_t free = 0;
  size_t total = 0;
  cudaMemGetInfo(&free, &total);
  borrow(std::max<size_t>(free / 2, 64 << 20));
}
