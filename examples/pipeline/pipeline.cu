// Uploads chunks on one stream while another computes, through two buffers that take turns.
// With --forget-to-wait an upload may overwrite a buffer that a kernel is still reading.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>

constexpr int kChunks = 4;
constexpr int kSize = 256;
constexpr size_t kBytes = kSize * sizeof(int);

__global__ void accumulate(const int* chunk, int* totals) {
  totals[threadIdx.x] += chunk[threadIdx.x];
}

struct Buffer {
  int* values;
  cudaEvent_t filled;
  cudaEvent_t used;
};

int main(int count, char** arguments) {
  const bool waits = count < 2 || std::strcmp(arguments[1], "--forget-to-wait") != 0;
  cudaStream_t copies;
  cudaStream_t compute;
  cudaStreamCreate(&copies);
  cudaStreamCreate(&compute);
  int* input;
  int* totals;
  cudaMallocHost(&input, kChunks * kBytes);
  for (int index = 0; index < kChunks * kSize; ++index) input[index] = index / kSize + 1;
  cudaMalloc(&totals, kBytes);
  cudaMemsetAsync(totals, 0, kBytes, compute);
  Buffer buffers[2];
  for (Buffer& buffer : buffers) {
    cudaMalloc(&buffer.values, kBytes);
    cudaEventCreate(&buffer.filled);
    cudaEventCreate(&buffer.used);
  }

  for (int chunk = 0; chunk < kChunks; ++chunk) {
    const Buffer& buffer = buffers[chunk % 2];
    if (waits) cudaStreamWaitEvent(copies, buffer.used);
    cudaMemcpyAsync(buffer.values, input + chunk * kSize, kBytes, cudaMemcpyDefault, copies);
    cudaEventRecord(buffer.filled, copies);
    cudaStreamWaitEvent(compute, buffer.filled);
    accumulate<<<1, kSize, 0, compute>>>(buffer.values, totals);
    cudaEventRecord(buffer.used, compute);
  }

  int total = 0;
  cudaMemcpy(&total, totals, sizeof(total), cudaMemcpyDefault);
  std::printf("total %d\n", total);

  for (const Buffer& buffer : buffers) {
    cudaFree(buffer.values);
    cudaEventDestroy(buffer.filled);
    cudaEventDestroy(buffer.used);
  }
  cudaFree(totals);
  cudaFreeHost(input);
  cudaStreamDestroy(copies);
  cudaStreamDestroy(compute);
  return total == kChunks * (kChunks + 1) / 2 ? 0 : 1;
}
