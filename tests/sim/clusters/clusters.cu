// Distributed shared memory, the cluster's barrier, and cluster scope.
#define SCENARIO_MAIN
#include "tests/sim/clusters/kernel_scenario.hpp"
// After the header above, which turns assertions on.
#include <cooperative_groups.h>

#include <numeric>
#include <vector>

using Cluster = cooperative_groups::cluster_group;

Matrices::Matrices() {
  std::vector<int> numbers(kSide * kSide);
  std::iota(numbers.begin(), numbers.end(), 0);
  const size_t bytes = numbers.size() * sizeof(int);
  cudaMalloc(&data, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(data, numbers.data(), bytes, cudaMemcpyDefault);
  cudaMemset(out, 0, bytes);
  cudaDeviceSynchronize();
}

Matrices::~Matrices() {
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  cudaFree(data);
  cudaFree(out);
}

void Matrices::launch(Kernel kernel, const CUtensorMap& map, bool bug, cudaStream_t stream) const {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config = {4, kThreads, 0, stream, &cluster, 1};
  REQUIRE(cudaLaunchKernelEx(&config, kernel, map, data, out, bug) == cudaSuccess);
}

static __device__ int other_rank() {
  return Cluster::block_rank() ^ 1;
}

template <class T>
static __device__ T* in_other(T* own) {
  return Cluster::map_shared_rank(own, other_rank());
}

static __device__ void sync_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// Lifetimes

KERNEL_SCENARIO(exits_under_reader, "race", "may exit") {
  __shared__ int own[kThreads];
  own[threadIdx.x] = blockIdx.x;
  Cluster::sync();
  assert(in_other(own)[threadIdx.x] == (blockIdx.x ^ 1));
  if (!bug) sync_relaxed();
}

// The reader runs first, so the memory is still there in this execution.
KERNEL_SCENARIO(exits_after_reader_by_luck, "race", "may exit") {
  __shared__ int own;
  if (threadIdx.x == 0) own = 7;
  Cluster::sync();
  if (Cluster::block_rank() == 1) {
    assert(*in_other(&own) == 7);
    atomicAdd(out + blockIdx.x / 2, 1);
  } else {
    while (atomicAdd(out + blockIdx.x / 2, 0) == 0) continue;
  }
  if (!bug) Cluster::sync();
}

KERNEL_SCENARIO(written_before_it_starts, "race", "may not have started") {
  __shared__ int inbox[kThreads];
  if (!bug) sync_relaxed();
  in_other(inbox)[threadIdx.x] = blockIdx.x;
  Cluster::sync();
  assert(inbox[threadIdx.x] == (blockIdx.x ^ 1));
}

KERNEL_SCENARIO(rank_outside_cluster, "out-of-bounds", "cluster of 2 blocks lacks") {
  __shared__ int own;
  if (threadIdx.x == 0) own = 7;
  Cluster::sync();
  assert(*Cluster::map_shared_rank(&own, Cluster::block_rank() + (bug ? 1 : 0)) == 7);
  Cluster::sync();
}

// Races

KERNEL_SCENARIO(block_barrier_for_cluster, "race", "no cluster.sync()") {
  __shared__ int own[kThreads];
  Cluster::sync();
  own[threadIdx.x] = blockIdx.x;
  bug ? __syncthreads() : Cluster::sync();
  out[blockIdx.x * kThreads + threadIdx.x] = in_other(own)[kThreads - 1 - threadIdx.x];
  Cluster::sync();
}

KERNEL_SCENARIO(overwritten_under_reader, "race", "block of rank") {
  __shared__ int own[kThreads];
  for (int round = 0; round < 2; ++round) {
    own[threadIdx.x] = round;
    Cluster::sync();
    out[blockIdx.x * kThreads + threadIdx.x] = in_other(own)[threadIdx.x];
    bug&& round == 0 ? __syncthreads() : Cluster::sync();
  }
}

KERNEL_SCENARIO(relaxed_barrier_publishes_nothing, "race", "is relaxed") {
  __shared__ int own[kThreads];
  own[threadIdx.x] = 7;
  bug ? sync_relaxed() : Cluster::sync();
  assert(in_other(own)[threadIdx.x] == 7);
  Cluster::sync();
}

KERNEL_SCENARIO(used_between_arrive_and_wait, "race") {
  data[blockIdx.x * kThreads + threadIdx.x] = -1;
  auto token = Cluster::barrier_arrive();
  int* theirs = data + (blockIdx.x ^ 1) * kThreads + threadIdx.x;
  if (bug) out[blockIdx.x * kThreads + threadIdx.x] = *theirs;
  Cluster::barrier_wait(std::move(token));
  assert(*theirs == -1);
}

KERNEL_SCENARIO(barrier_is_for_one_cluster, "race", "nothing orders their blocks") {
  data[blockIdx.x * kThreads + threadIdx.x] = -1;
  Cluster::sync();
  out[blockIdx.x * kThreads + threadIdx.x] = data[(blockIdx.x ^ (bug ? 2 : 1)) * kThreads];
}

// The lanes of one warp go to both blocks.
KERNEL_SCENARIO(histogram_at_block_scope, "race", "scope of one block") {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  Cluster::sync();
  int* bin = Cluster::map_shared_rank(bins, threadIdx.x % 2) + threadIdx.x / 2 % 4;
  bug ? atomicAdd_block(bin, 1) : atomicAdd(bin, 1);
  Cluster::sync();
  assert(bins[threadIdx.x % 4] == 16);
}

static __device__ void pass_message(int* message, int* flag, bool sends) {
  if (sends) {
    *message = 7;
    asm volatile("st.release.cluster.s32 [%0], 1;" : : "l"(flag) : "memory");
    return;
  }
  for (int seen = 0; seen == 0;) {
    asm volatile("ld.acquire.cluster.s32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  }
  assert(*message == 7);
}

KERNEL_SCENARIO(cluster_scope_between_clusters, "race", "one cluster") {
  if (threadIdx.x != 0 || (blockIdx.x != 0 && blockIdx.x != (bug ? 2 : 1))) return;
  pass_message(data, out, blockIdx.x == 0);
}

KERNEL_SCENARIO(flag_in_other_block, "pass") {
  __shared__ int words[2];
  if (threadIdx.x == 0) words[1] = 0;
  Cluster::sync();
  int* theirs = Cluster::map_shared_rank(words, 1);
  if (threadIdx.x == 0) pass_message(theirs, theirs + 1, Cluster::block_rank() == 0);
}

// One block's fence and flag publish what the other did before their barrier, to another kernel.
KERNEL(publish_for_cluster) {
  if (blockIdx.x == 1) data[threadIdx.x] = 7;
  if (!bug) Cluster::sync();
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  __threadfence();
  atomicExch(out, 1);
}

static __global__ void await_cluster(const int* data, int* flag) {
  while (atomicAdd(flag, 0) == 0) continue;
  __threadfence();
  flag[kSide] = data[1];
}

BUGGY(barrier_passes_on_to_other_kernel, "race") {
  const Matrices matrices;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  matrices.launch(publish_for_cluster, {}, bug, streams[0]);
  await_cluster<<<1, 1, 0, streams[1]>>>(matrices.data, matrices.out);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

// Barriers

KERNEL_SCENARIO(block_skips_barrier, "barrier-divergence", "skip a cluster barrier") {
  if (!bug || Cluster::block_rank() == 0) Cluster::sync();
  out[blockIdx.x * kThreads + threadIdx.x] = 1;
}

KERNEL_SCENARIO(warps_at_both_barriers, "barrier-divergence", "cluster's barrier") {
  if (bug && threadIdx.x < 32) __syncthreads();
  Cluster::sync();
  if (!bug || threadIdx.x >= 32) __syncthreads();
}

KERNEL_SCENARIO(arrives_twice, "barrier-divergence", "twice") {
  Cluster::barrier_arrive();
  if (!bug) Cluster::barrier_wait();
  Cluster::barrier_arrive();
}

KERNEL_SCENARIO(early_return_holds_nobody, "pass") {
  if (threadIdx.x >= 16 + blockIdx.x) return;
  Cluster::sync();
  out[blockIdx.x * kThreads + threadIdx.x] = 1;
}

// Mbarriers

KERNEL_SCENARIO(mbarrier_set_up_unpublished, "race") {
  __shared__ uint64_t barrier;
  set_up(&barrier, kThreads);
  if (!bug) ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  sync_relaxed();
  arrive_in_block(&barrier, other_rank());
  await(&barrier);
}

KERNEL_SCENARIO(arrival_at_block_scope, "race", "scope of one block") {
  __shared__ uint64_t barrier;
  __shared__ int inbox[kThreads];
  set_up(&barrier, kThreads);
  Cluster::sync();
  in_other(inbox)[threadIdx.x] = 7;
  if (bug) {
    arrive_in_block(&barrier, other_rank());
  } else {
    ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
                         in_other(&barrier));
  }
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &barrier, 0))
    continue;
  assert(inbox[kThreads - 1 - threadIdx.x] == 7);
}

KERNEL_SCENARIO(waits_in_other_block, "out-of-bounds", "own block's only") {
  __shared__ uint64_t barrier;
  set_up(&barrier, 1);
  Cluster::sync();
  await(bug ? in_other(&barrier) : &barrier, 1);
  Cluster::sync();
}

KERNEL_SCENARIO(asynchronous_store_read_early, "race", "in flight") {
  __shared__ uint64_t barrier;
  __shared__ int inbox[kThreads];
  __shared__ int sum;
  set_up(&barrier, 1);
  if (threadIdx.x == 0) sum = 0;
  Cluster::sync();
  if (threadIdx.x == 0) expect(&barrier, 2 * kTileBytes);
  ptx::st_async(in_other(inbox) + threadIdx.x, 7, in_other(&barrier));
  ptx::red_async(ptx::op_add, in_other(&sum), 1, in_other(&barrier));
  bug ? Cluster::sync() : await(&barrier);
  assert(inbox[threadIdx.x] == 7 && sum == kThreads);
}

KERNEL_SCENARIO(exits_under_own_copy, "race", "by a copy to one") {
  __shared__ uint64_t barrier;
  __shared__ alignas(16) int own[kThreads];
  __shared__ alignas(16) int inbox[kThreads];
  set_up(&barrier, 1);
  own[threadIdx.x] = blockIdx.x;
  ptx::fence_proxy_async();
  Cluster::sync();
  if (threadIdx.x == 0) {
    expect(&barrier, kTileBytes);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, in_other(inbox), own, kTileBytes,
                       in_other(&barrier));
  }
  await(&barrier);
  assert(inbox[threadIdx.x] == (blockIdx.x ^ 1));
  if (!bug) Cluster::sync();
}

// Each block loads half of each tile for both, as CUTLASS's pipelines do.
KERNEL_SCENARIO(multicast_under_other_reader, "race") {
  __shared__ uint64_t full;
  __shared__ uint64_t empty;
  __shared__ alignas(128) int tiles[2][kThreads];
  const int rank = Cluster::block_rank();
  set_up(&full, 1);
  set_up(&empty, 2);
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  sync_relaxed();
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x == 0) {
      expect(&full, 2 * kTileBytes);
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tiles[rank], &map,
                                {rank * kBox, round * kBox}, &full, uint16_t{0b11});
    }
    await(&full, round % 2);
    const int row = round * kBox + threadIdx.x / kBox;
    assert(tiles[1 - rank][threadIdx.x] == row * kSide + (1 - rank) * kBox + threadIdx.x % kBox);
    __syncthreads();
    if (threadIdx.x < 2) arrive_in_block(&empty, bug ? rank : threadIdx.x);
    if (threadIdx.x == 0) await(&empty, round % 2);
  }
}

// Registers

template <int kMost>
static __global__ void __launch_bounds__(384, 1) share_registers(int* out) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(kMost));
  }
  __syncthreads();
  out[threadIdx.x] = 1;
}

BUGGY(claims_too_many_registers, "livelock", "setmaxnreg") {
  const Matrices matrices;
  (bug ? share_registers<240> : share_registers<232>)<<<1, 384>>>(matrices.out);
}
