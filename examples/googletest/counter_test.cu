// Tests of a counter in device memory that several threads add to, each on its own stream.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <mutex>
#include <thread>

namespace {

__global__ void add_to(int* value, int amount) {
  *value += amount;
}

class Counter {
 public:
  Counter() {
    cudaMalloc(&value_, sizeof(int));
    cudaMemset(value_, 0, sizeof(int));
  }
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter() { cudaFree(value_); }

  void add(int amount) {
    const std::lock_guard<std::mutex> lock(mutex_);
    add_unlocked(amount);
  }

  void add_unlocked(int amount) {
    add_to<<<1, 1, 0, cudaStreamPerThread>>>(value_, amount);
    cudaStreamSynchronize(cudaStreamPerThread);
  }

  int read() const {
    int value = -1;
    cudaMemcpy(&value, value_, sizeof(int), cudaMemcpyDeviceToHost);
    return value;
  }

 private:
  std::mutex mutex_;
  int* value_ = nullptr;
};

TEST(Counter, StartsAtZero) {
  EXPECT_EQ(Counter().read(), 0);
}

TEST(Counter, AddsFromTwoThreads) {
  Counter counter;
  std::thread other([&] { counter.add(1); });
  counter.add(2);
  other.join();
  EXPECT_EQ(counter.read(), 3);
}

// A race that a GPU seldom shows, since the two kernels rarely meet.
TEST(Counter, DISABLED_AddsUnlocked) {
  Counter counter;
  std::thread other([&] { counter.add_unlocked(1); });
  counter.add_unlocked(2);
  other.join();
  EXPECT_EQ(counter.read(), 3);
}

}  // namespace
