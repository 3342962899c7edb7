// One m16n8k16 product with ldmatrix and mma.sync, in the fragment layout of the PTX manual.
#include <cuda_fp16.h>
#include <cstdio>

__device__ unsigned shared_address(const void* p) {
  return unsigned(__cvta_generic_to_shared(p));
}

// c[16][8] = a[16][16] * transpose(b[8][16]), by one warp.
__device__ void warp_product(const half* a, const half* b, float* c) {
  const int lane = threadIdx.x % 32;
  unsigned x[4], y[2];
  float d[4] = {};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
               : "r"(shared_address(a + lane % 16 * 16 + lane / 16 * 8))
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(y[0]), "=r"(y[1])
               : "r"(shared_address(b + lane % 8 * 16 + lane / 8 % 2 * 8))
               : "memory");
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7},"
      " {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  for (int i = 0; i < 4; ++i) c[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i];
}

__global__ void product(float* c) {
  __shared__ __align__(16) half a[256], b[128];
  for (int i = threadIdx.x; i < 256; i += 32) a[i] = float(i % 7 - 3);
  for (int i = threadIdx.x; i < 128; i += 32) b[i] = float(i % 5 - 2);
  __syncwarp();
  warp_product(a, b, c);
}

int main() {
  float* c;
  cudaMallocHost(&c, 128 * sizeof(float));
  product<<<1, 32>>>(c);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  int wrong = 0;
  for (int i = 0; i < 128; ++i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += ((i / 8 * 16 + k) % 7 - 3) * ((i % 8 * 16 + k) % 5 - 2);
    wrong += c[i] != sum;
  }
  std::printf("%d of 128 wrong\n", wrong);
  cudaFreeHost(c);
}
