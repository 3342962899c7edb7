// Uploads batches through one pinned buffer, and adds them up on the GPU.
// This program has a bug, which docs/tutorial.md finds and fixes.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int kBatches = 3;
constexpr int kSize = 256;
constexpr size_t kBytes = kSize * sizeof(int);

__global__ void accumulate(const int* values, int* totals) {
  totals[threadIdx.x] += values[threadIdx.x];
}

void load_batch(int* staging, int batch) {
  for (int index = 0; index < kSize; ++index) staging[index] = batch + 1;
}

int main() {
  int* staging;
  int* values;
  int* totals;
  cudaStream_t stream;
  cudaEvent_t uploaded;
  cudaMallocHost(&staging, kBytes);
  cudaMalloc(&values, kBytes);
  cudaMalloc(&totals, kBytes);
  cudaStreamCreate(&stream);
  cudaEventCreate(&uploaded);
  cudaMemsetAsync(totals, 0, kBytes, stream);

  for (int batch = 0; batch < kBatches; ++batch) {
    cudaStreamWaitEvent(stream, uploaded);  // Wait until the staging buffer is free again.
    load_batch(staging, batch);
    cudaMemcpyAsync(values, staging, kBytes, cudaMemcpyHostToDevice, stream);
    cudaEventRecord(uploaded, stream);
    accumulate<<<1, kSize, 0, stream>>>(values, totals);
  }

  int total = 0;
  cudaMemcpy(&total, totals, sizeof(total), cudaMemcpyDeviceToHost);
  std::printf("total %d\n", total);

  cudaEventDestroy(uploaded);
  cudaStreamDestroy(stream);
  cudaFree(totals);
  cudaFree(values);
  cudaFreeHost(staging);
  return total == kBatches * (kBatches + 1) / 2 ? 0 : 1;
}
