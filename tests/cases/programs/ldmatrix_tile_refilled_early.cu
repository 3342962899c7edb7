// The main loop of a tensor-core product refills its shared tile while another warp may still be
// reading the last one with ldmatrix: the barrier at the end of the loop is missing.
// expect: race
// options:
#include <cuda_fp16.h>
#include <string>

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

__global__ void products(float* c, bool bug) {
  __shared__ __align__(16) half a[256], b[128];
  for (int tile = 0; tile < 2; ++tile) {
    for (int i = threadIdx.x; i < 256; i += 64) a[i] = float(tile + 1);
    for (int i = threadIdx.x; i < 128; i += 64) b[i] = float(tile + 2);
    __syncthreads();
    warp_product(a, b, c + (tile * 2 + threadIdx.x / 32) * 128);
    if (!bug) __syncthreads();
  }
}

int main(int argc, char** argv) {
  float *c, host[512];
  cudaMalloc(&c, sizeof host);
  products<<<1, 64>>>(c, argc > 1 && std::string(argv[1]) == "bug");
  cudaMemcpy(host, c, sizeof host, cudaMemcpyDeviceToHost);
  cudaFree(c);
  return host[0] == 32 && host[511] == 96 ? 0 : 1;
}
