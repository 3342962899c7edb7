// Kernels, streams and buffers that the CUDA scenarios share.
#pragma once

#include <cuda_runtime.h>

#include "tests/support/scenario.hpp"

#define CHECK(call) REQUIRE((call) == cudaSuccess)

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

// Each launches one thread for each of `count` elements, `stride` elements apart.
void fill(int* out, int value, cudaStream_t stream = nullptr, int count = kCount, int stride = 1);
void increment(const int* in, int* out, cudaStream_t stream = nullptr, int count = kCount);
// Copies one element to the host, on the default stream.
int fetch(const int* element);
// Makes later work on `waiter` wait for the work now on `source`.
void order_after(cudaStream_t waiter, cudaStream_t source);

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamNonBlocking) {
    CHECK(cudaStreamCreateWithFlags(&stream_, flags));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }
  void wait() const { CHECK(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_ = nullptr;
};

// An array of ints. It waits for the device before it frees them, so it is correct under either
// setting of --cuda-rules.
class Buffer {
 public:
  enum Place { kDevice, kZeroedDevice, kPinned, kManaged };

  explicit Buffer(Place place = kZeroedDevice, size_t count = kCount);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  operator int*() const { return data_; }

 private:
  Place place_;
  int* data_ = nullptr;
};
