// Hangs on the device, beside a thread that keeps ticking.
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/cases/scenarios/cuda_helpers.hpp"

__global__ void spin_until_set(const volatile int* flag) {
  while (*flag == 0) {
  }
}

BUGGY(a_kernel_spins_beside_a_heartbeat, "deadlock|livelock", "", "--max-polls 200k") {
  static int ticks = 0;
  const Buffer flag;
  static std::atomic<bool> stop;
  std::thread heartbeat([] {
    for (; !stop; ++ticks) usleep(100'000);
  });
  if (!bug) fill(flag, 1);
  spin_until_set<<<1, 1>>>(flag);
  CHECK(cudaDeviceSynchronize());
  stop = true;
  heartbeat.join();
}
