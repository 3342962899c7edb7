// A tensor copy (TMA) loads a box that hangs over the matrix's right edge. What lies outside is
// zero.
#include <cuda.h>
#include <cstdio>
#include <cstdlib>

static CUtensorMap describe(int* matrix) {  // 16 x 16 numbers, in boxes of 8 x 8.
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t extents[] = {16, 16}, pitch[] = {16 * sizeof(int)};
  const cuuint32_t box[] = {8, 8}, steps[] = {1, 1};
  CUtensorMap map;
  if (!encode || reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
                     &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extents, pitch, box, steps,
                     CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                     CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
    std::abort();
  return map;
}

__global__ void load_box(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[64];
  __shared__ __align__(8) unsigned long long arrived;
  const unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&arrived);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(barrier)
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3}], [%4];" ::"r"(to),
        "l"(&map), "r"(12), "r"(4), "r"(barrier)
        : "memory");
  }
  __syncthreads();
  for (unsigned done = 0; !done;)
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, "
        "p; }"
        : "=r"(done)
        : "r"(barrier)
        : "memory");
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int host[256], *matrix, *out;
  for (int i = 0; i < 256; ++i) host[i] = i;
  cudaMalloc(&matrix, sizeof host);
  cudaMalloc(&out, 64 * sizeof(int));
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  load_box<<<1, 64>>>(describe(matrix), out);
  if (cudaMemcpy(host, out, 64 * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  for (int row : {0, 7})
    for (int i = 0; i < 8; ++i) std::printf("%d%c", host[row * 8 + i], i < 7 ? ' ' : '\n');
  cudaFree(matrix), cudaFree(out);
}
