// One thread sums an array over every device with NCCL. It prints the same for any number of them.
// options: --devices 2
// build: -lnccl
#include <nccl.h>
#include <cstdio>
#include <vector>

__global__ void fill(int* values, int rank) {
  values[threadIdx.x] = (rank + 1) * threadIdx.x;
}

int main() {
  int n = 0, wrong = 0, host[64];
  cudaGetDeviceCount(&n);
  std::vector<ncclComm_t> ranks(n);
  std::vector<cudaStream_t> streams(n);
  std::vector<int*> values(n);
  if (ncclCommInitAll(ranks.data(), n, nullptr)) return 1;
  for (int r = 0; r < n; ++r) {
    cudaSetDevice(r);
    cudaStreamCreate(&streams[r]);
    cudaMalloc(&values[r], sizeof host);
    fill<<<1, 64, 0, streams[r]>>>(values[r], r);
  }
  ncclGroupStart();
  for (int r = 0; r < n; ++r)
    ncclAllReduce(values[r], values[r], 64, ncclInt, ncclSum, ranks[r], streams[r]);
  if (ncclGroupEnd()) return 1;
  for (int r = 0; r < n; ++r) {
    cudaSetDevice(r);
    cudaMemcpy(host, values[r], sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 64; ++i) wrong += host[i] != i * n * (n + 1) / 2;
  }
  for (int r = 0; r < n; ++r) ncclCommDestroy(ranks[r]), cudaFree(values[r]);
  std::printf("%d wrong\n", wrong);
}
