// Waits on a cuda::barrier, which read the clock whether or not they have a time-out.
#include "tests/sim/clusters/kernel_scenario.hpp"
// After the header above, which turns assertions on.
#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init

#define BARRIER(count)                                        \
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier; \
  if (threadIdx.x == 0) init(&barrier, count);                \
  __syncthreads()

KERNEL_SCENARIO(library_wait_lacks_bytes, "livelock", "512 bytes in this phase") {
  __shared__ alignas(16) int tile[kThreads];
  BARRIER(kThreads);
  if (threadIdx.x == 0) {
    cuda::device::memcpy_async_tx(tile, data, cuda::aligned_size_t<16>(kTileBytes), barrier);
  }
  barrier.wait(threadIdx.x == 0
                   ? cuda::device::barrier_arrive_tx(barrier, 1, bug ? 2 * kTileBytes : kTileBytes)
                   : barrier.arrive());
  assert(tile[threadIdx.x] == threadIdx.x);
}

KERNEL_SCENARIO(library_wait_lacks_arrival, "livelock",
                "65 arrivals in this phase, and has had 64") {
  BARRIER(bug ? kThreads + 1 : kThreads);
  barrier.arrive_and_wait();
}

KERNEL_SCENARIO(wait_times_out, "pass") {
  BARRIER(kThreads + 1);
  assert(!barrier.try_wait_for(barrier.arrive(), cuda::std::chrono::milliseconds(1)));
}

KERNEL_SCENARIO(wait_gives_up_after_retries, "pass") {
  BARRIER(kThreads + 1);
  for (int tries = 0; tries < 20; ++tries) {
    if (barrier.try_wait_parity_for(false, cuda::std::chrono::microseconds(100))) __trap();
  }
}

// The others wait without a time-out, for the one that has one.
KERNEL_SCENARIO(arrives_after_time_out, "pass") {
  BARRIER(kThreads);
  if (threadIdx.x == kThreads - 1) {
    assert(!barrier.try_wait_parity_for(false, cuda::std::chrono::milliseconds(1)));
  }
  barrier.arrive_and_wait();
}
