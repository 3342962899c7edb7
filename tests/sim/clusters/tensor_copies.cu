// Tensor maps, and the copies that use them.
#include "tests/sim/clusters/kernel_scenario.hpp"
// After the header above, which turns assertions on.
#include <cooperative_groups.h>

#include <cuda/barrier>

CUtensorMap map_of(int* matrix, uint64_t rows) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t extents[] = {kSide, rows};
  const cuuint64_t pitch = kSide * sizeof(int);
  const cuuint32_t box[] = {kBox, kBox};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  REQUIRE(reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
              &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extents, &pitch, box, steps, {}, {},
              {}, {}) == CUDA_SUCCESS);
  return map;
}

// A tile of shared memory, with a barrier that is set up for one arrival.
#define TILE_AND_BARRIER                      \
  __shared__ alignas(128) int tile[kThreads]; \
  __shared__ uint64_t full;                   \
  set_up(&full, 1);                           \
  __syncthreads()

// Each block has its own column of boxes.
static __device__ int own_column() {
  return blockIdx.x * kBox;
}

static __device__ void load(int* tile, const void* map, int row, uint64_t* full,
                            uint32_t bytes = kTileBytes, int column = own_column()) {
  if (threadIdx.x != 0) return;
  expect(full, bytes);
  ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, map, {column, row}, full);
}

static __device__ int index_in_matrix(int row) {
  return (row + threadIdx.x / kBox) * kSide + own_column() + threadIdx.x % kBox;
}

static __device__ void store(const int* tile, const void* map, int row) {
  if (threadIdx.x != 0) return;
  ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, map, {own_column(), row}, tile);
  ptx::cp_async_bulk_commit_group();
}

static __device__ void publish_tile() {
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
}

// Loads

// The first warp has waited by the time that the second reads.
KERNEL_SCENARIO(only_one_warp_waits, "race", "Wait on the copy's barrier") {
  TILE_AND_BARRIER;
  load(tile, &map, 0, &full);
  __syncthreads();
  if (threadIdx.x < 32) await(&full);
  if (!bug) __syncthreads();
  assert(tile[threadIdx.x] == index_in_matrix(0));
}

KERNEL_SCENARIO(waits_for_old_phase, "race", "in flight") {
  TILE_AND_BARRIER;
  for (int round = 0; round < 2; ++round) {
    load(tile, &map, round * kBox, &full);
    __syncthreads();
    await(&full, bug ? 0 : round);
    assert(tile[threadIdx.x] == index_in_matrix(round * kBox));
    __syncthreads();
  }
}

KERNEL_SCENARIO(refilled_under_reader, "race") {
  TILE_AND_BARRIER;
  for (int round = 0; round < 2; ++round) {
    load(tile, &map, round * kBox, &full);
    await(&full, round);
    out[index_in_matrix(round * kBox)] = tile[threadIdx.x];
    if (!bug) __syncthreads();
  }
}

// Elements outside the tensor count too.
KERNEL_SCENARIO(expects_too_few_bytes, "livelock", "expects 128 bytes") {
  TILE_AND_BARRIER;
  load(tile, &map, kSide - kBox / 2, &full, bug ? kTileBytes / 2 : kTileBytes);
  await(&full);
  assert(tile[threadIdx.x] == (threadIdx.x < 32 ? index_in_matrix(kSide - kBox / 2) : 0));
}

KERNEL_SCENARIO(expects_one_of_two_copies, "race", "in flight") {
  __shared__ alignas(128) int second[kThreads];
  TILE_AND_BARRIER;
  load(tile, &map, 0, &full, bug ? kTileBytes : 2 * kTileBytes);
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, second, data, kTileBytes, &full);
  }
  await(&full);
  assert(tile[threadIdx.x] == index_in_matrix(0) && second[threadIdx.x] == threadIdx.x);
}

KERNEL_SCENARIO(source_changed_in_flight, "race", "global memory") {
  TILE_AND_BARRIER;
  load(tile, &map, 0, &full);
  bug ? __syncthreads() : await(&full);
  data[index_in_matrix(0)] = -1;
  await(&full);
}

KERNEL_SCENARIO(tile_misaligned, "misaligned", "128 bytes") {
  __shared__ alignas(128) int larger[2 * kThreads];
  __shared__ uint64_t full;
  set_up(&full, 1);
  __syncthreads();
  load(larger + (bug ? 4 : 32), &map, 0, &full);
  await(&full);
}

// Dynamic shared memory follows the barrier, at the next multiple of 16 bytes.
static __global__ void load_to_dynamic(const __grid_constant__ CUtensorMap map, bool bug) {
  extern __shared__ char dynamic[];
  __shared__ uint64_t full;
  set_up(&full, 1);
  __syncthreads();
  const uint32_t skip = bug ? 0 : -shared_address(dynamic) % 128;
  load(reinterpret_cast<int*>(dynamic + skip), &map, 0, &full);
  await(&full);
}

BUGGY(dynamic_tile_misaligned, "misaligned", "declare it __align__(128)") {
  const Matrices matrices;
  load_to_dynamic<<<1, kThreads, kTileBytes + 128>>>(map_of(matrices.data), bug);
}

KERNEL_SCENARIO(box_overruns_tile, "out-of-bounds", "shared memory") {
  TILE_AND_BARRIER;
  load(tile + (bug ? 32 : 0), &map, 0, &full);
  await(&full);
}

KERNEL_SCENARIO(starts_between_chunks, "api-misuse", "multiple of 16 bytes") {
  TILE_AND_BARRIER;
  load(tile, &map, 0, &full, kTileBytes, bug ? 1 : 4);
  await(&full);
}

// Both blocks of a cluster add their tile to the first one's.
KERNEL_SCENARIO(reduces_in_cluster, "race", "in flight") {
  __shared__ alignas(16) int sums[kThreads];
  TILE_AND_BARRIER;
  tile[threadIdx.x] = threadIdx.x;
  sums[threadIdx.x] = 1;
  ptx::fence_proxy_async();
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  if (threadIdx.x == 0) {
    ptx::cp_reduce_async_bulk(ptx::space_cluster, ptx::space_shared, ptx::op_add,
                              cluster.map_shared_rank(&sums[0], 0), tile, kTileBytes,
                              cluster.map_shared_rank(&full, 0));
  }
  if (cluster.block_rank() == 0) {
    if (threadIdx.x == 0) expect(&full, 2 * kTileBytes);
    await(&full);
    assert(sums[threadIdx.x] == 2 * threadIdx.x + 1);
  }
  bug ? __syncthreads() : cluster.sync();
  tile[threadIdx.x] = -1;
  cluster.sync();
}

KERNEL_SCENARIO(exits_under_load, "race", "may exit", "--cuda-rules documented") {
  TILE_AND_BARRIER;
  ptx::fence_proxy_async();
  load(tile, &map, 0, &full);
  if (!bug && threadIdx.x == kThreads - 1) await(&full);
}

KERNEL(add_one_to_box) {
  TILE_AND_BARRIER;
  load(tile, &map, 0, &full);
  await(&full);
  out[index_in_matrix(0)] = tile[threadIdx.x] + 1;
}

BUGGY(loads_unwritten_tensor, "uninitialized", "copies global memory") {
  const Matrices matrices;
  int* unwritten = nullptr;
  cudaMalloc(&unwritten, kSide * kSide * sizeof(int));
  matrices.launch(add_one_to_box, map_of(bug ? unwritten : matrices.data), bug);
  cudaDeviceSynchronize();
  cudaFree(unwritten);
}

// Stores

KERNEL_SCENARIO(exits_under_store, "race", "may exit", "--cuda-rules documented") {
  TILE_AND_BARRIER;
  tile[threadIdx.x] = 7;
  publish_tile();
  store(tile, &map, 0);
  if (!bug) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

KERNEL_SCENARIO(stored_without_proxy_fence, "race", "asynchronous proxy") {
  TILE_AND_BARRIER;
  tile[threadIdx.x] = 7;
  bug ? __syncthreads() : publish_tile();
  store(tile, &map, 0);
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  __syncthreads();
  assert(data[index_in_matrix(0)] == 7);
}

KERNEL_SCENARIO(refilled_while_stored, "race", "cp.async.bulk.wait_group") {
  TILE_AND_BARRIER;
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = round;
    publish_tile();
    store(tile, &map, round * kBox);
    if (!bug) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    __syncthreads();
  }
}

KERNEL_SCENARIO(blocks_store_in_place_of_adding, "race") {
  TILE_AND_BARRIER;
  tile[threadIdx.x] = blockIdx.x;
  publish_tile();
  if (threadIdx.x != 0) return;
  if (bug) {
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, {0, 0}, tile);
  } else {
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map,
                                     {0, 0}, tile);
    ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, out, tile,
                              kTileBytes);
  }
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

// As in the CUDA programming guide.
KERNEL_SCENARIO(library_round_trip, "pass") {
  namespace library = cuda::device::experimental;
  __shared__ alignas(128) int tile[kThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) {
    init(&barrier, kThreads);
    library::fence_proxy_async_shared_cta();
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    library::cp_async_bulk_tensor_2d_global_to_shared(tile, &map, own_column(), 0, barrier);
  }
  barrier.wait(threadIdx.x == 0 ? cuda::device::barrier_arrive_tx(barrier, 1, kTileBytes)
                                : barrier.arrive());
  assert(tile[threadIdx.x]++ == index_in_matrix(0));
  publish_tile();
  store(tile, &map, 0);
  library::cp_async_bulk_wait_group_read<0>();
}

// Maps

KERNEL(load_last_box) {
  TILE_AND_BARRIER;
  load(tile, &map, kSide - kBox / 2, &full);
  await(&full);
}

BUGGY(map_overruns_allocation, "out-of-bounds") {
  const Matrices matrices;
  matrices.launch(load_last_box, map_of(matrices.data, bug ? kSide + 1 : kSide), bug);
}

BUGGY(map_outlives_allocation, "use-after-free") {
  const Matrices matrices;
  const CUtensorMap map = bug ? map_of(Matrices().data) : map_of(matrices.data);
  matrices.launch(load_last_box, map, bug);
}

static __global__ void load_by_value(CUtensorMap map) {
  TILE_AND_BARRIER;
  map.opaque[15] = threadIdx.x;  // Like any use of its address, this needs a local copy.
  load(tile, &map, 0, &full);
  await(&full);
}

static __constant__ CUtensorMap constant_map;

static __global__ void load_by_constant() {
  TILE_AND_BARRIER;
  asm volatile("prefetch.tensormap [%0];" : : "l"(&constant_map));
  load(tile, &constant_map, 0, &full);
  await(&full);
  assert(tile[threadIdx.x] == index_in_matrix(0));
}

BUGGY(map_is_local, "out-of-bounds", "__grid_constant__") {
  const Matrices matrices;
  const CUtensorMap map = map_of(matrices.data);
  cudaMemcpyToSymbol(constant_map, &map, sizeof map);
  bug ? load_by_value<<<1, kThreads>>>(map) : load_by_constant<<<1, kThreads>>>();
}

// Each block makes a map of its own from zeros, as Triton does, for every second row.
KERNEL_SCENARIO(map_changed_without_fence, "race", "tensor map") {
  __shared__ CUtensorMap draft;
  TILE_AND_BARRIER;
  auto* own = reinterpret_cast<CUtensorMap*>(out) + blockIdx.x;
  if (threadIdx.x == 0) {
    const ptx::n32_t<0> inner;
    const ptx::n32_t<1> outer;
    draft = {};
    ptx::tensormap_replace_global_address(ptx::space_shared, &draft, data);
    ptx::tensormap_replace_rank(ptx::space_shared, &draft, 1);
    ptx::tensormap_replace_elemtype(ptx::space_shared, &draft, ptx::n32_t<3>());
    ptx::tensormap_replace_global_stride(ptx::space_shared, &draft, inner, 2 * kSide * sizeof(int));
    ptx::tensormap_replace_global_dim(ptx::space_shared, &draft, inner, kSide);
    ptx::tensormap_replace_global_dim(ptx::space_shared, &draft, outer, kBox - 1);
    ptx::tensormap_replace_box_dim(ptx::space_shared, &draft, inner, kBox);
    ptx::tensormap_replace_box_dim(ptx::space_shared, &draft, outer, kBox);
    ptx::tensormap_replace_element_size(ptx::space_shared, &draft, inner, 1);
    ptx::tensormap_replace_element_size(ptx::space_shared, &draft, outer, 1);
  }
  if (threadIdx.x < 32) {
    __syncwarp();
    ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, own, &draft, ptx::n32_t<128>());
    if (!bug)
      ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, own, ptx::n32_t<128>());
  }
  load(tile, own, 0, &full);
  await(&full);
  const int row = threadIdx.x / kBox;
  assert(tile[threadIdx.x] == (row < kBox - 1 ? index_in_matrix(row) : 0));
}

// Footprint mode follows the pointer in a map.
KERNEL(store_box) {
  TILE_AND_BARRIER;
  tile[threadIdx.x] = 7;
  publish_tile();
  store(tile, &map, 0);
}

BUGGY(footprint_of_map, "race", "", "--kernels footprint") {
  const Matrices matrices;
  const Matrices target;
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  matrices.launch(store_box, map_of(target.data), bug, stream);
  cudaMemsetAsync(target.data + (bug ? 0 : kBox * kSide), 0, sizeof(int));
  cudaStreamDestroy(stream);
}
