// What the parts of the transcript share. A GPU and the simulator should print the same.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <vector>

// Prints a call's text and its status.
#define SHOW(...) std::printf("= %s: %ld\n", #__VA_ARGS__, static_cast<long>(__VA_ARGS__))

// Device memory that holds small whole numbers.
template <typename T>
class Buffer {
 public:
  explicit Buffer(size_t count, int seed = 1) : values_(count) {
    for (size_t index = 0; index < count; ++index) {
      values_[index] =
          static_cast<T>(static_cast<int>((index * index * 7 + index * seed + seed) % 11) - 5);
    }
    cudaMalloc(&data_, count * sizeof(T));
    cudaMemcpy(data_, values_.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  T* data() const { return data_; }
  template <typename Other>
  Other* as() const {
    return reinterpret_cast<Other*>(data_);
  }
  const std::vector<T>& read() {
    cudaDeviceSynchronize();
    cudaMemcpy(values_.data(), data_, values_.size() * sizeof(T), cudaMemcpyDeviceToHost);
    return values_;
  }
  // Covers every byte.
  unsigned digest() {
    const auto* bytes = reinterpret_cast<const unsigned char*>(read().data());
    unsigned digest = 0;
    for (size_t at = 0; at < values_.size() * sizeof(T); ++at) digest = digest * 31 + bytes[at];
    return digest;
  }

 private:
  std::vector<T> values_;
  T* data_ = nullptr;
};

// Captures what `enqueue` adds to the stream, and runs that graph `launches` times.
template <typename Enqueue>
void run_as_graph(cudaStream_t stream, int launches, const Enqueue& enqueue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(enqueue());
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGraphInstantiate(&executable, graph);
  for (int launch = 0; launch < launches; ++launch) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

void nccl_transcript(cudaStream_t stream);
void curand_transcript(cudaStream_t stream);
void cufft_transcript(cudaStream_t stream);
