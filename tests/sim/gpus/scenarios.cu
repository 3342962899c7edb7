// Programs that hang or race because of what a GPU can, or cannot, run at once.
#include <cuda_runtime.h>

#include <cuda/atomic>
#include <mutex>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

namespace {

constexpr int kWords = 1024;
constexpr int kMostOfSharedMemory = 200 << 10;

// Two unordered streams, and zeroed memory.
struct Bench {
  Bench() {
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&words, 3 * kWords * sizeof(int));
    cudaMemset(words, 0, 3 * kWords * sizeof(int));
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaDeviceSynchronize();
  }
  ~Bench() {
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    cudaFree(words);
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  }

  int* array(int index) const { return words + index * kWords; }

  cudaStream_t streams[2];
  int* words = nullptr;
  int multiprocessors = 0;
};

template <typename... Kernels>
void preload(Kernels*... kernels) {
  cudaFuncAttributes attributes;
  (cudaFuncGetAttributes(&attributes, kernels), ...);
}

template <typename... Kernels>
void allow_much_shared_memory(Kernels*... kernels) {
  (cudaFuncSetAttribute(kernels, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostOfSharedMemory),
   ...);
}

__global__ void await(int* flag) {
  while (threadIdx.x == 0 && atomicAdd(flag, 0) == 0) {
  }
  __syncthreads();
}

__global__ void signal(int* flag) {
  atomicExch(flag, 1);
}

__global__ void meet(int* arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < static_cast<int>(gridDim.x)) {
  }
}

__global__ void fill(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

}  // namespace

// Lazy loading, and the other waits

BUGGY(first_launch_behind_spinner, "livelock",
      "loads kernel (anonymous namespace)::signal lazily") {
  const Bench bench;
  if (!bug) preload(signal);
  await<<<1, 1, 0, bench.streams[0]>>>(bench.words);
  signal<<<1, 1, 0, bench.streams[1]>>>(bench.words);
}

BUGGY(load_holds_back_a_loaded_kernel, "livelock", "::fill lazily") {
  const Bench bench;
  preload(await, signal);
  await<<<1, 1, 0, bench.streams[0]>>>(bench.words);
  if (bug) fill<<<1, 1, 0, bench.streams[0]>>>(bench.array(1));
  signal<<<1, 1, 0, bench.streams[1]>>>(bench.words);
  fill<<<1, 1, 0, bench.streams[0]>>>(bench.array(1));
}

BUGGY(first_launch_behind_host_function, "deadlock", "until a host function") {
  const Bench bench;
  bug ? preload(await) : preload(fill);
  static std::mutex gate;
  const std::lock_guard closed(gate);
  cudaLaunchHostFunc(
      bench.streams[0], [](void*) { const std::lock_guard open(gate); }, nullptr);
  fill<<<1, 1, 0, bench.streams[1]>>>(bench.words);
  cudaStreamSynchronize(bench.streams[1]);
}

BUGGY(a_load_orders_nothing, "race") {
  const Bench bench;
  fill<<<1, 32, 0, bench.streams[0]>>>(bench.words);
  signal<<<1, 1, 0, bench.streams[bug ? 1 : 0]>>>(bench.words);
}

static __global__ void add_one(int* word) {
  ++*word;
}

// The reader would hold back the writer's load, and then only its own fault would show.
BUGGY(reader_runs_before_lazy_writer, "race") {
  const Bench bench;
  int* unwritten = nullptr;
  cudaMalloc(&unwritten, sizeof(int));
  if (bug) add_one<<<1, 1, 0, bench.streams[0]>>>(unwritten);
  fill<<<1, 1, 0, bench.streams[1]>>>(unwritten);
  cudaDeviceSynchronize();
  cudaFree(unwritten);
}

BUGGY(limit_set_beside_spinner, "livelock", "because the driver resizes the stacks") {
  const Bench bench;
  preload(await, signal);
  if (!bug) cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  await<<<1, 1, 0, bench.streams[0]>>>(bench.words);
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  signal<<<1, 1, 0, bench.streams[1]>>>(bench.words);
}

BUGGY(a_hidden_wait_orders_nothing, "race") {
  const Bench bench;
  fill<<<1, 32, 0, bench.streams[0]>>>(bench.words);
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  fill<<<1, 32, 0, bench.streams[bug ? 1 : 0]>>>(bench.words);
}

// Residency

BUGGY(barrier_exceeds_the_threads, "livelock", "has threads for 2 blocks") {
  const Bench bench;
  meet<<<2 * bench.multiprocessors + (bug ? 1 : 0), 1024>>>(bench.words);
}

static __global__ void meet_with_many_registers(int* arrived, float* values, int rounds) {
  float tile[100];
#pragma unroll
  for (int index = 0; index < 100; ++index) tile[index] = rounds > 0 ? values[index] : 0;
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  while (threadIdx.x == 0 && atomicAdd(arrived, 0) < static_cast<int>(gridDim.x)) {
  }
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int index = 0; index < 100; ++index)
      values[index] = tile[index] *= tile[(index + 1) % 100];
  }
}

BUGGY(barrier_exceeds_the_registers, "livelock", "has registers for") {
  const Bench bench;
  int fitting = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, meet_with_many_registers, 256, 0);
  meet_with_many_registers<<<(fitting + (bug ? 1 : 0)) * bench.multiprocessors, 256>>>(bench.words,
                                                                                       nullptr, 0);
}

// A GPU starts ready kernels in the order of their launches, so the signal has room if it is first.
BUGGY(waiters_leave_no_room, "livelock", "has no room to start") {
  const Bench bench;
  allow_much_shared_memory(await, signal);
  if (!bug) signal<<<1, 1, kMostOfSharedMemory, bench.streams[1]>>>(bench.words);
  await<<<bench.multiprocessors, 1, kMostOfSharedMemory, bench.streams[0]>>>(bench.words);
  if (bug) signal<<<1, 1, kMostOfSharedMemory, bench.streams[1]>>>(bench.words);
}

static __global__ void take_turns(int* turn) {
  cuda::atomic_ref<int, cuda::thread_scope_device> shared(*turn);
  while (shared.load() != static_cast<int>(blockIdx.x)) {
  }
  shared.store(static_cast<int>(blockIdx.x) + 1);
}

// With room for one block, a chain of blocks still ends, but a cooperative grid cannot start.
BUGGY(one_place_is_left, "livelock", "has no room to start") {
  const Bench bench;
  allow_much_shared_memory(await, take_turns);
  preload(signal);
  await<<<bench.multiprocessors - 1, 1, kMostOfSharedMemory, bench.streams[0]>>>(bench.words);
  int* turn = bench.array(1);
  void* arguments[] = {&turn};
  if (bug) {
    cudaLaunchCooperativeKernel(take_turns, 8, 1, arguments, kMostOfSharedMemory, bench.streams[1]);
  } else {
    cudaLaunchKernel(take_turns, 8, 1, arguments, kMostOfSharedMemory, bench.streams[1]);
  }
  signal<<<1, 1, 0, bench.streams[1]>>>(bench.words);
}

// Programmatic dependent launch

enum class Order { kTriggerFirst, kWaitFirst, kNoTrigger };

// Threads from `first_hasty` on read before they wait.
static __global__ void step(const int* in, int* out, Order order, int first_hasty) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (order == Order::kTriggerFirst) cudaTriggerProgrammaticLaunchCompletion();
  if (index < first_hasty) cudaGridDependencySynchronize();
  if (order == Order::kWaitFirst) cudaTriggerProgrammaticLaunchCompletion();
  out[index] = in[index] + 1;
}

static void launch_step(const Bench& bench, int from, int to, Order order,
                        int first_hasty = kWords) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {kWords / 64, 64, 0, bench.streams[0], &attribute, 1};
  REQUIRE(cudaLaunchKernelEx(&config, step, bench.array(from), bench.array(to), order,
                             first_hasty) == cudaSuccess);
}

BUGGY(last_thread_skips_the_wait, "race") {
  const Bench bench;
  launch_step(bench, 0, 1, Order::kTriggerFirst);
  launch_step(bench, 1, 2, Order::kTriggerFirst, bug ? kWords - 1 : kWords);
}

BUGGY(primary_triggers_by_ending, "race") {
  const Bench bench;
  fill<<<kWords / 64, 64, 0, bench.streams[0]>>>(bench.words);
  launch_step(bench, 0, 1, Order::kNoTrigger, bug ? 0 : kWords);
}

// The third kernel reads the first one's result early, which is safe if the second has waited.
BUGGY(chain_overlaps_two_back, "race") {
  const Bench bench;
  fill<<<kWords / 64, 64, 0, bench.streams[0]>>>(bench.words);
  launch_step(bench, 0, 1, bug ? Order::kTriggerFirst : Order::kWaitFirst);
  launch_step(bench, 0, 2, Order::kNoTrigger, 0);
}

BUGGY(long_chain_gives_the_right_sum, "race") {
  const Bench bench;
  constexpr int kSteps = 12;
  for (int index = 0; index < kSteps; ++index) {
    launch_step(bench, index % 2, 1 - index % 2, Order::kTriggerFirst,
                bug && index == 9 ? 0 : kWords);
  }
  int sum = 0;
  cudaMemcpyAsync(&sum, bench.words, sizeof sum, cudaMemcpyDeviceToHost, bench.streams[0]);
  cudaStreamSynchronize(bench.streams[0]);
  REQUIRE(sum == kSteps);
}

BUGGY(captured_launch_skips_the_wait, "race") {
  const Bench bench;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(bench.streams[0], cudaStreamCaptureModeGlobal);
  launch_step(bench, 0, 1, Order::kTriggerFirst, 0);
  launch_step(bench, 1, 0, Order::kTriggerFirst, bug ? 0 : kWords);
  cudaStreamEndCapture(bench.streams[0], &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, bench.streams[0]);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

// Stacks and clusters

static __device__ __noinline__ int count_down(int depth, int* out) {
  if (depth == 0) return 0;
  const int below = count_down(depth - 1, out);
  out[depth] = below;
  return below + 1;
}

static __global__ void recurse(int* out, int depth) {
  out[0] = count_down(depth, out);
}

// Its frames hold only saved registers, which the PTX does not show.
BUGGY(recursion_past_the_stack_limit, "crash", "cudaLimitStackSize") {
  const Bench bench;
  if (!bug) cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  recurse<<<1, 1>>>(bench.words, 100);
}

static __global__ void count_in_cluster(int* count) {
  asm volatile("red.relaxed.cluster.global.add.s32 [%0], 1;" : : "l"(count) : "memory");
}

BUGGY(cluster_scope_is_for_one_cluster, "race") {
  const Bench bench;
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config = {bug ? 4U : 2U, 1, 0, nullptr, &attribute, 1};
  REQUIRE(cudaLaunchKernelEx(&config, count_in_cluster, bench.words) == cudaSuccess);
}

BUGGY(anisotropic_filtering_is_refused, "not-modelled", "anisotropic") {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  REQUIRE(cudaMallocArray(&resource.res.array.array, &format, 8, 8) == cudaSuccess);
  cudaTextureDesc description{};
  description.maxAnisotropy = bug ? 4 : 1;
  cudaTextureObject_t texture = 0;
  REQUIRE(cudaCreateTextureObject(&texture, &resource, &description, nullptr) == cudaSuccess);
  cudaDestroyTextureObject(texture);
  cudaFreeArray(resource.res.array.array);
}
