// Each block of a cluster of four reads the shared memory of the next one.
#include <cooperative_groups.h>
#include <cstdio>

__global__ void __cluster_dims__(4) ring(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  __shared__ int mine[32];
  mine[threadIdx.x] = 100 * blockIdx.x + threadIdx.x;
  cluster.sync();
  const int* next =
      cluster.map_shared_rank(mine, (cluster.block_rank() + 1) % cluster.num_blocks());
  out[blockIdx.x * 32 + threadIdx.x] = next[31 - threadIdx.x];
  cluster.sync();
}

int main() {
  int *out, host[256];
  cudaMalloc(&out, sizeof host);
  ring<<<8, 32>>>(out);
  if (cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  for (int block = 0; block < 8; ++block)
    std::printf("%d%c", host[block * 32], block < 7 ? ' ' : '\n');
  cudaFree(out);
}
