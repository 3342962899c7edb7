// Kernels that use tensor cores. Each is correct, unless `bug` is set and it has a use for that.
// Only the first block works.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>

using namespace nvcuda;

#define KERNEL(name) extern "C" __global__ void name(float* zeros, float* undefined, bool bug)
#define INLINE static __device__ __forceinline__

using Left = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using Right = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sum = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

INLINE bool is_first_warp() {
  return blockIdx.x == 0 && threadIdx.x < 32;
}

INLINE uint32_t offset_of(const void* shared) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

// Leaves the rest of the 16 by 16 tile unwritten.
template <class Element>
INLINE void fill_corner(Element* tile, int rows, int columns, int value = 1) {
  for (int index = threadIdx.x % 32; index < 256; index += 32) {
    if (index / 16 < rows && index % 16 < columns) tile[index] = Element(value);
  }
}

template <class Element, class Total>
INLINE void multiply_tiles(const Element* a, const Element* b, Total* c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, Element, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, Element, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Total> sum;
  wmma::fill_fragment(sum, Total(0));
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

template <class Total>
INLINE void copy_corner(float* to, const Total* tile, int rows, int columns) {
  __syncwarp();
  for (int index = threadIdx.x; index < 256; index += 32) {
    if (index / 16 < rows && index % 16 < columns) to[index] = float(tile[index]) + 1;
  }
}

template <class Total>
INLINE void use_padded_product(float* result, int rows, int columns) {
  __shared__ __align__(32) half a[256], b[256];
  __shared__ __align__(32) Total c[256];
  if (!is_first_warp()) return;
  fill_corner(a, 11, 16);
  fill_corner(b, 16, 5);
  multiply_tiles(a, b, c);
  copy_corner(result, c, rows, columns);
}

KERNEL(padding_row_used) {
  use_padded_product<float>(zeros, 11 + bug, 5);
}

KERNEL(padding_column_used) {
  use_padded_product<float>(zeros, 11, 5 + bug);
}

KERNEL(padding_of_halves_used) {
  use_padded_product<half>(zeros, 11, 5 + 2 * bug);
}

KERNEL(padding_converted_in_pairs) {
  __shared__ __align__(32) half a[256], b[256];
  __shared__ __align__(32) float c[256];
  if (!is_first_warp()) return;
  fill_corner(a, 16, 16);
  fill_corner(b, 16, 5);
  multiply_tiles(a, b, c);
  __syncwarp();
  for (int pair = threadIdx.x; pair < 128; pair += 32) {
    reinterpret_cast<half2*>(a)[pair] = __floats2half2_rn(c[2 * pair], c[2 * pair + 1]);
  }
  copy_corner(zeros, a, 16, 5 + 2 * bug);
}

KERNEL(padding_stored_and_used) {
  __shared__ __align__(32) half a[256], b[256];
  if (!is_first_warp()) return;
  fill_corner(a, 11, 16);
  fill_corner(b, 16, 5);
  multiply_tiles(a, b, undefined);
  copy_corner(zeros, undefined, 11 + bug, 5);
}

// Zeros in B hide the last columns of A only if those are integers.
KERNEL(depth_padded_on_one_side) {
  __shared__ __align__(32) half a[256], b[256];
  __shared__ __align__(32) signed char small_a[256], small_b[256];
  if (!is_first_warp()) return;
  fill_corner(small_a, 16, 13);
  fill_corner(small_b, 16, 16, 0);
  fill_corner(small_b, 13, 16);
  multiply_tiles(small_a, small_b, reinterpret_cast<int*>(zeros));
  fill_corner(a, 16, bug ? 14 : 16);
  fill_corner(b, 16, 16, 0);
  multiply_tiles(a, b, zeros + 256);
}

KERNEL(accumulator_never_filled) {
  if (!is_first_warp()) return;
  Left left;
  Right right;
  Sum filled, unfilled;
  wmma::fill_fragment(filled, 0.0F);
  wmma::load_matrix_sync(left, reinterpret_cast<half*>(zeros), 16);
  wmma::load_matrix_sync(right, reinterpret_cast<half*>(zeros), 16);
  for (int step = 0; step < gridDim.x; ++step) {
    wmma::mma_sync(filled, left, right, filled);
    wmma::mma_sync(unfilled, left, right, unfilled);
  }
  wmma::store_matrix_sync(undefined, filled, 16, wmma::mem_row_major);
  if (bug) wmma::store_matrix_sync(undefined, unfilled, 16, wmma::mem_row_major);
}

INLINE void copy_tile(float* to, const float* from, int stride) {
  Sum sum;
  wmma::load_matrix_sync(sum, from, stride, wmma::mem_col_major);
  wmma::store_matrix_sync(to, sum, 16, wmma::mem_row_major);
}

KERNEL(misaligned_stride) {
  if (is_first_warp()) copy_tile(undefined, zeros, bug ? 18 : 20);
}

KERNEL(misaligned_tile) {
  if (is_first_warp()) copy_tile(undefined, zeros + (bug ? 2 : 8), 16);
}

KERNEL(tile_for_each_lane) {
  if (is_first_warp()) copy_tile(undefined, zeros + (bug ? threadIdx.x * 8 : 0), 16);
}

KERNEL(tile_past_shared_rows) {
  __shared__ __align__(32) float rows[24 * 16];
  if (is_first_warp()) copy_tile(rows + (bug ? 16 : 8) * 16, zeros, 16);
}

KERNEL(tile_in_local_memory) {
  __align__(32) float own[256] = {};
  float* volatile tile = bug ? own : zeros;
  if (is_first_warp()) copy_tile(undefined, tile, 16);
}

KERNEL(rows_in_global_memory) {
  __shared__ __align__(16) float tile[128];
  uint32_t pair = 0;
  if (!is_first_warp()) return;
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x1.b16 [%0], {%1};" ::"l"((bug ? zeros : tile) + threadIdx.x * 4),
      "r"(pair)
      : "memory");
}

KERNEL(tiles_of_warps_overlap) {
  if (blockIdx.x != 0) return;
  Sum sum;
  wmma::fill_fragment(sum, float(threadIdx.x));
  wmma::store_matrix_sync(zeros + threadIdx.x / 32 * (bug ? 128 : 256), sum, 16,
                          wmma::mem_row_major);
}

KERNEL(lanes_leave_early) {
  if (is_first_warp() && (!bug || threadIdx.x < 20)) copy_tile(undefined, zeros, 16);
}

INLINE uint32_t load_matrix(uint32_t row) {
  uint32_t pair = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
               : "=r"(pair)
               : "r"(row)
               : "memory");
  return pair;
}

// Only eight lanes name rows, and when a lane has its part, all the rows have been read.
KERNEL(rows_loaded_before_barrier) {
  __shared__ __align__(16) uint32_t tile[32];
  if (!is_first_warp()) return;
  tile[threadIdx.x] = threadIdx.x;
  if (!bug) __syncwarp();
  const uint32_t pair = load_matrix(threadIdx.x < 8 ? offset_of(tile + threadIdx.x * 4) : 0xfffff);
  tile[31 - threadIdx.x] = pair;
}

KERNEL(misaligned_row) {
  __shared__ __align__(16) uint32_t tile[64];
  if (!is_first_warp()) return;
  tile[threadIdx.x] = tile[threadIdx.x + 32] = 0;
  __syncwarp();
  zeros[threadIdx.x] = load_matrix(offset_of(tile + threadIdx.x % 8 * (bug ? 6 : 8)));
}

KERNEL(unordered_metadata) {
  if (!is_first_warp()) return;
  uint32_t low = 0, high = 0;
  asm volatile(
      "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %2}, "
      "{%2, %2}, {%0, %1}, %3, 0;"
      : "+r"(low), "+r"(high)
      : "r"(0x3c003c00), "r"(bug ? 0x44441444 : 0x44444444));
}

// The sum of a warpgroup's products of 64 by 16 and 16 by 8 halves.
struct Product {
  __device__ __forceinline__ static uint64_t describe(const half* tile) {
    return offset_of(tile) >> 4 | uint64_t{8} << 16 | uint64_t{16} << 32;
  }
  __device__ __forceinline__ void fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  }
  __device__ __forceinline__ void add(const half* a, const half* b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "l"(describe(a)), "l"(describe(b))
        : "memory");
  }
  __device__ __forceinline__ void add(uint32_t a, const half* b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, "
        "1, 1, 1, 0; wgmma.commit_group.sync.aligned;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a), "l"(describe(b))
        : "memory");
  }
  template <int kNewest = 0>
  __device__ __forceinline__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %4;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "n"(kNewest)
                 : "memory");
  }

  float d[4] = {};
};

INLINE void fence_proxies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

INLINE void fill(half* tile, int count, int value) {
  for (int index = threadIdx.x % 128; index < count; index += 128) tile[index] = half(value);
}

// Declares a, b and product. The tiles are ready, and so is a first product.
#define PREPARE_PRODUCT()                         \
  __shared__ __align__(128) half a[1024], b[256]; \
  if (blockIdx.x != 0) return;                    \
  if (threadIdx.x < 128) fill(a, 1024, 1);        \
  if (threadIdx.x < 128) fill(b, 256, 2);         \
  fence_proxies();                                \
  __syncthreads();                                \
  Product product

KERNEL(operand_refilled_before_wait) {
  PREPARE_PRODUCT();
  product.fence();
  product.add(a, b);
  if (!bug) product.wait();
  __syncthreads();
  fill(b, 128, 3);
  product.wait();
}

KERNEL(wait_leaves_too_many) {
  PREPARE_PRODUCT();
  product.fence();
  product.add(a, b);
  product.add(a, b + 128);
  product.wait<1>();
  fill(bug ? b + 128 : b, 128, 3);
  product.wait();
}

// Of two warpgroups, one refills what the other has read.
KERNEL(operand_refilled_by_other_warpgroup) {
  PREPARE_PRODUCT();
  product.fence();
  product.add(a, b);
  product.wait();
  if (!bug) __syncthreads();
  if (threadIdx.x < 128) fill(b, 128, 3);
}

// One thread of the first warpgroup hands the tiles back to the second.
KERNEL(operand_released_by_one_thread) {
  __shared__ uint64_t empty;
  const uint32_t barrier = offset_of(&empty);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier));
  PREPARE_PRODUCT();
  if (threadIdx.x >= 128) {
    asm volatile(
        "{.reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; "
        "@!done bra again;}" ::"r"(barrier)
        : "memory");
    fill(a, 1024, 3);
    fill(b, 256, 3);
    return;
  }
  const uint32_t pair = load_matrix(offset_of(b + 128 + threadIdx.x % 8 * 8));
  product.fence();
  product.add(a, b);
  product.add(pair, b);
  if (!bug) product.wait();
  if (threadIdx.x == 0)
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
  product.wait();
  if (product.d[0] != 96 && !bug) __trap();
}

KERNEL(operand_filled_without_barrier) {
  PREPARE_PRODUCT();
  fill(b, 128, 3);
  fence_proxies();
  if (!bug) __syncthreads();
  product.fence();
  product.add(a, b);
  product.wait();
}

KERNEL(operand_filled_without_proxy_fence) {
  PREPARE_PRODUCT();
  fill(b, 128, 3);
  if (!bug) fence_proxies();
  __syncthreads();
  product.fence();
  product.add(a, b);
  product.wait();
}

// The warps need no barrier after the wait, since they meet at the fence.
KERNEL(operand_used_before_copy_ends) {
  PREPARE_PRODUCT();
  asm volatile(
      "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(offset_of(a + (127 - threadIdx.x) * 8)),
      "l"(zeros)
      : "memory");
  if (!bug) asm volatile("cp.async.wait_all;" ::: "memory");
  product.fence();
  product.add(a, b);
  product.wait();
}

KERNEL(operand_past_its_tile) {
  PREPARE_PRODUCT();
  product.fence();
  product.add(a, b + (bug ? 136 : 128));
  product.wait();
}

KERNEL(result_used_before_wait) {
  PREPARE_PRODUCT();
  for (int step = 0; step < gridDim.x; ++step) {
    product.fence();
    product.add(a, b);
    product.wait<1>();
  }
  if (!bug) product.wait();
  zeros[threadIdx.x] = product.d[2];
}

KERNEL(register_refilled_before_wait) {
  PREPARE_PRODUCT();
#pragma unroll 1
  for (int step = 0; step < gridDim.x; ++step) {
    const uint32_t pair = load_matrix(offset_of(a + step * 64 + threadIdx.x % 8 * 8));
    product.fence();
    product.add(pair, b);
    if (!bug) product.wait();
  }
  product.wait();
}

KERNEL(first_fence_missing) {
  PREPARE_PRODUCT();
  if (!bug) product.fence();
  product.add(a, b);
  product.wait();
}

KERNEL(later_fence_missing) {
  PREPARE_PRODUCT();
  product.fence();
  product.add(a, b);
  product.wait();
  product.add(a, b);
  product.wait();
  for (float& sum : product.d) sum *= 0.5F;
  if (!bug) product.fence();
  product.add(a, b);
  product.wait();
}

KERNEL(warp_skips_product) {
  PREPARE_PRODUCT();
  if (!bug || threadIdx.x < 96) {
    product.fence();
    product.add(a, b);
    product.wait();
  }
  __syncthreads();
}

KERNEL(warp_skips_one_product) {
  PREPARE_PRODUCT();
  for (int step = 0; step < gridDim.x; ++step) {
    product.fence();
    if (!bug || step != 1 || threadIdx.x < 96) product.add(a, b);
    product.wait();
  }
}

// The last 24 rows of A are never written.
KERNEL(padding_row_of_warpgroup_used) {
  __shared__ __align__(128) half a[1024], b[128];
  if (blockIdx.x != 0) return;
  fill(a, 40 * 16, 1);
  fill(b, 128, 2);
  fence_proxies();
  __syncthreads();
  Product product;
  product.fence();
  product.add(a, b);
  product.wait();
  const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + 8;
  if (row < 40 + bug) zeros[threadIdx.x] = product.d[2];
}
