// One m64n8k16 product by a warp group, with both operands in shared memory.
// build: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
#include <cuda_fp16.h>
#include <cstdint>
#include <cstdio>

// K-major and unswizzled: cores of 8 rows x 16 bytes, 128 bytes apart along K and 256 along rows.
__device__ int place(int row, int k) {
  return row / 8 * 128 + k / 8 * 64 + row % 8 * 8 + k % 8;
}
__device__ uint64_t describe(const half* tile) {
  return (__cvta_generic_to_shared(tile) & 0x3FFFF) >> 4 | uint64_t(128 >> 4) << 16 |
         uint64_t(256 >> 4) << 32;
}

__global__ void product(float* c) {
  __shared__ __align__(128) half a[64 * 16], b[8 * 16];
  const int t = threadIdx.x;
  for (int i = t; i < 64 * 16; i += 128) a[place(i / 16, i % 16)] = float(i % 7 - 3);
  b[place(t / 16, t % 16)] = float(t % 5 - 2);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  float d[4] = {};
  asm volatile("wgmma.fence.sync.aligned;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(describe(a)), "l"(describe(b))
      : "memory");
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
  for (int i = 0; i < 4; ++i)
    c[(t / 32 * 16 + t % 32 / 4 + i / 2 * 8) * 8 + t % 4 * 2 + i % 2] = d[i];
}

int main() {
  float* c;
  cudaMallocHost(&c, 512 * sizeof(float));
  product<<<1, 128>>>(c);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  int wrong = 0;
  for (int i = 0; i < 512; ++i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += ((i / 8 * 16 + k) % 7 - 3) * ((i % 8 * 16 + k) % 5 - 2);
    wrong += c[i] != sum;
  }
  std::printf("%d of 512 wrong\n", wrong);
  cudaFreeHost(c);
}
