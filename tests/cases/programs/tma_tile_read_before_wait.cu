// A tile that a tensor copy (TMA) is filling is read after __syncthreads but before the wait on
// its mbarrier, which alone says that the bytes have arrived.
// expect: race
// options:
#include <cuda.h>
#include <cstdlib>
#include <string>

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

__global__ void load_box(const __grid_constant__ CUtensorMap map, int* out, bool bug) {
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
  if (bug) out[threadIdx.x] = tile[threadIdx.x];
  for (unsigned done = 0; !done;)
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, "
        "p; }"
        : "=r"(done)
        : "r"(barrier)
        : "memory");
  if (!bug) out[threadIdx.x] = tile[threadIdx.x];
}

int main(int argc, char** argv) {
  int host[256], *matrix, *out;
  for (int i = 0; i < 256; ++i) host[i] = i;
  cudaMalloc(&matrix, sizeof host);
  cudaMalloc(&out, 64 * sizeof(int));
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  load_box<<<1, 64>>>(describe(matrix), out, argc > 1 && std::string(argv[1]) == "bug");
  cudaMemcpy(host, out, 64 * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(matrix), cudaFree(out);
  return host[0] == 76 ? 0 : 1;
}
