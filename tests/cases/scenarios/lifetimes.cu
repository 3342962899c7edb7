// Memory that is used out of its bounds, out of its life, or before it has a value; and misused
// calls.
#include <vector>

#include "tests/cases/scenarios/cuda_helpers.hpp"

BUGGY(kernel_uses_a_pointer_from_before_a_resize, "use-after-free", "frees it with cudaFree") {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, kBytes));
  int* const cached = data;
  CHECK(cudaFree(data));
  CHECK(cudaMalloc(&data, kBytes));
  fill(bug ? cached : data, 1);
  CHECK(cudaFree(data));
}

BUGGY(freed_twice, "use-after-free", "twice") {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, kBytes));
  CHECK(cudaFree(data));
  cudaFree(bug ? data : nullptr);
}

BUGGY(copy_from_freed_pinned_memory, "use-after-free", "pinned allocation") {
  const Buffer data;
  int* host = nullptr;
  CHECK(cudaMallocHost(&host, kBytes));
  if (bug) CHECK(cudaFreeHost(host));
  cudaMemcpy(data, host, kBytes, cudaMemcpyHostToDevice);
  if (!bug) CHECK(cudaFreeHost(host));
}

BUGGY(registered_vector_dies_before_its_upload, "use-after-free|race") {
  const Buffer data;
  const Stream stream;
  std::vector<int> host(kCount);
  CHECK(cudaHostRegister(host.data(), kBytes, 0));
  CHECK(cudaMemcpyAsync(data, host.data(), kBytes, cudaMemcpyHostToDevice, stream));
  if (!bug) CHECK(cudaHostUnregister(host.data()));
  host = std::vector<int>();
}

// Its `bug` earns a note, and no finding.
BUGGY(registered_vector_dies_after_its_upload, "pass") {
  const Buffer data;
  std::vector<int> host(kCount);
  CHECK(cudaHostRegister(host.data(), kBytes, 0));
  CHECK(cudaMemcpy(data, host.data(), kBytes, cudaMemcpyHostToDevice));
  if (!bug) CHECK(cudaHostUnregister(host.data()));
}

BUGGY(pool_memory_used_on_another_stream_at_once, "race") {
  const Stream owner, user;
  int* data = nullptr;
  CHECK(cudaMallocAsync(&data, kBytes, owner));
  if (!bug) order_after(user, owner);
  fill(data, 1, user);
  order_after(owner, user);
  CHECK(cudaFreeAsync(data, owner));
  owner.wait();
}

BUGGY(cuda_free_of_pool_memory_does_not_wait, "use-after-free") {
  const Stream stream;
  int* data = nullptr;
  CHECK(cudaMallocAsync(&data, kBytes, stream));
  fill(data, 1, stream);
  if (!bug) stream.wait();
  CHECK(cudaFree(data));
  stream.wait();
}

BUGGY(memory_used_after_a_device_reset, "use-after-free", "cudaDeviceReset") {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, kBytes));
  CHECK(cudaDeviceReset());
  if (!bug) CHECK(cudaMalloc(&data, kBytes));
  fill(data, 1);
  CHECK(cudaDeviceReset());
}

BUGGY(last_thread_lacks_a_guard, "out-of-bounds", "past the end") {
  const Buffer data(Buffer::kDevice, kCount - 1);
  fill(data, 1, nullptr, bug ? kCount : kCount - 1);
}

BUGGY(stencil_reads_before_the_start, "out-of-bounds", "4 bytes before") {
  const Buffer in, out;
  increment(in - (bug ? 1 : 0), out);
}

BUGGY(copy_overruns_the_device_buffer, "out-of-bounds", "4 bytes past its end") {
  const Buffer data;
  const std::vector<int> host(kCount + 1);
  cudaMemcpy(data, host.data(), kBytes + (bug ? sizeof(int) : 0), cudaMemcpyHostToDevice);
}

BUGGY(copy_overruns_the_host_vector, "out-of-bounds") {
  const Buffer data;
  std::vector<int> host(bug ? kCount - 1 : kCount);
  CHECK(cudaMemcpy(host.data(), data, kBytes, cudaMemcpyDeviceToHost));
}

BUGGY(kernel_is_given_a_host_vector, "out-of-bounds", "ordinary memory") {
  const Buffer data;
  std::vector<int> host(kCount);
  fill(bug ? host.data() : data, 1);
  CHECK(cudaDeviceSynchronize());
}

BUGGY(failed_allocation_goes_unchecked, "out-of-bounds", "null pointer", "--fail-allocations") {
  int* data = nullptr;
  if (cudaMalloc(&data, kBytes) != cudaSuccess && !bug) return;
  fill(data, 1);
  CHECK(cudaFree(data));
  CHECK(cudaDeviceSynchronize());
}

BUGGY(peer_access_is_one_way, "out-of-bounds", "without peer access", "--devices 2") {
  const Buffer data;
  CHECK(cudaDeviceEnablePeerAccess(1, 0));
  CHECK(cudaSetDevice(1));
  if (!bug) CHECK(cudaDeviceEnablePeerAccess(0, 0));
  fill(data, 1);
  CHECK(cudaDeviceSynchronize());
}

BUGGY(fill_counts_elements_for_bytes, "uninitialized") {
  const Buffer data(Buffer::kDevice), copy(Buffer::kDevice);
  CHECK(cudaMemset(data, 0, bug ? kCount : kBytes));
  CHECK(cudaMemcpy(copy, data, kBytes, cudaMemcpyDeviceToDevice));
  increment(copy, copy);
}

BUGGY(grid_rounds_down_and_the_host_reads_the_tail, "uninitialized", "offset 252 of") {
  const Buffer data(Buffer::kDevice);
  std::vector<int> host(kCount);
  fill(data, 1, nullptr, bug ? kCount - 1 : kCount);
  CHECK(cudaMemcpy(host.data(), data, kBytes, cudaMemcpyDeviceToHost));
  int sum = 0;
  for (const int value : host) sum += value;
  REQUIRE(sum == kCount);
}

struct Padded {
  char tag;
  int value;
};

__global__ void make_padded(Padded* out) {
  out[threadIdx.x].tag = 'x';
  out[threadIdx.x].value = 3;
}

CORRECT(padding_and_unused_tails_are_copied, "") {
  const Buffer data(Buffer::kDevice);
  std::vector<Padded> host(kBytes / sizeof(Padded));
  make_padded<<<1, 4>>>(reinterpret_cast<Padded*>(static_cast<int*>(data)));
  CHECK(cudaMemcpy(host.data(), data, kBytes, cudaMemcpyDeviceToHost));
  const std::vector<Padded> copy = host;
  const Padded first = copy[0];
  host[1] = host[2];
  REQUIRE(first.tag == 'x' && host[1].value == 3);
  host[9].value = 5;
  REQUIRE(*static_cast<volatile int*>(&host[9].value) == 5);
}

__global__ void use_device_heap(int* out, bool bug) {
  auto* block = static_cast<volatile int*>(malloc(sizeof(int)));
  *block = 1;
  if (bug) free(const_cast<int*>(block));
  *out = *block;
  if (!bug) free(const_cast<int*>(block));
}

BUGGY(kernel_reads_its_own_freed_block, "use-after-free", "device heap") {
  const Buffer out;
  use_device_heap<<<1, 1>>>(out, bug);
}

BUGGY(copy_of_a_negative_length, "size-overflow", "-4") {
  const Buffer from, to;
  const int count = bug ? -1 : 1;
  cudaMemcpy(to, from, count * sizeof(int), cudaMemcpyDeviceToDevice);
}

BUGGY(stream_used_after_it_is_destroyed, "api-misuse", "destroyed stream") {
  const Buffer data;
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  fill(data, 1, stream);
  CHECK(cudaStreamDestroy(stream));
  cudaStreamSynchronize(bug ? stream : nullptr);
}

BUGGY(copy_direction_is_reversed, "api-misuse", "contradicts") {
  const Buffer data;
  int host[kCount] = {};
  cudaMemcpy(host, data, kBytes, bug ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
}

BUGGY(copy_shifts_a_buffer_onto_itself, "api-misuse", "overlap") {
  const Buffer data;
  CHECK(cudaMemcpy(data, data + (bug ? 1 : kCount / 2), kBytes / 2, cudaMemcpyDeviceToDevice));
}

BUGGY(pinned_memory_goes_to_cuda_free, "api-misuse", "cannot free") {
  int* host = nullptr;
  CHECK(cudaMallocHost(&host, kBytes));
  bug ? cudaFree(host) : cudaFreeHost(host);
}

BUGGY(oversized_block_goes_unchecked, "api-misuse", "2048 x 1 x 1") {
  const Buffer data(Buffer::kDevice, 2048);
  fill(data, 1, nullptr, 2048);
  if (!bug && cudaGetLastError() != cudaSuccess) fill(data, 1, nullptr, 32);
}

BUGGY(launch_into_another_devices_stream, "api-misuse", "belongs to device 0", "--devices 2") {
  const Buffer data;
  const Stream stream;
  CHECK(cudaSetDevice(bug ? 1 : 0));
  fill(data, 1, stream);
  CHECK(cudaSetDevice(0));
}

CORRECT(seventy_gibibytes_barely_touched, "--device-memory 80GiB --runs 3") {
  constexpr size_t kHalf = (size_t{35} << 30) / sizeof(int);
  const Buffer first(Buffer::kDevice, kHalf), second(Buffer::kDevice, kHalf);
  void* more = nullptr;
  REQUIRE(cudaMalloc(&more, size_t{11} << 30) == cudaErrorMemoryAllocation);
  CHECK(cudaMemset(first, 1, kHalf * sizeof(int)));
  increment(first + kHalf / 2, first + kHalf / 2);
  CHECK(cudaMemcpy(second, first, kHalf * sizeof(int), cudaMemcpyDeviceToDevice));
  REQUIRE(fetch(second + kHalf / 2) == 0x01010102 && fetch(second + kHalf - 1) == 0x01010101);
}

CORRECT(three_dimensional_round_trip, "") {
  const cudaExtent extent = make_cudaExtent(3 * sizeof(int), 4, 5);
  std::vector<int> in(3 * 4 * 5), out(2 * 2 * 2);
  for (size_t index = 0; index < in.size(); ++index) in[index] = static_cast<int>(index);
  cudaMemcpy3DParms copy{};
  CHECK(cudaMalloc3D(&copy.dstPtr, extent));
  copy.srcPtr = make_cudaPitchedPtr(in.data(), extent.width, 3, 4);
  copy.extent = extent;
  copy.kind = cudaMemcpyDefault;
  CHECK(cudaMemcpy3D(&copy));
  copy.srcPtr = copy.dstPtr;
  copy.srcPos = make_cudaPos(sizeof(int), 2, 3);
  copy.dstPtr = make_cudaPitchedPtr(out.data(), 2 * sizeof(int), 2, 2);
  copy.extent = make_cudaExtent(2 * sizeof(int), 2, 2);
  CHECK(cudaMemcpy3D(&copy));
  CHECK(cudaFree(copy.srcPtr.ptr));
  REQUIRE(out == std::vector<int>({43, 44, 46, 47, 55, 56, 58, 59}));
}

BUGGY(faulty_kernel_is_pending_at_exit, "out-of-bounds", "", "--runs 1") {
  static int* data = nullptr;
  CHECK(cudaMalloc(&data, kBytes));
  for (int launch = 0; launch < 20; ++launch) fill(data, 1);
  fill(data + (bug ? 1 : 0), 1);
}

__global__ void allocate_cells(int** table) {
  table[threadIdx.x] = new int(threadIdx.x);
}

__global__ void free_cells(int** table, int* out) {
  out[threadIdx.x] = *table[threadIdx.x];
  delete table[threadIdx.x];
}

CORRECT(blocks_of_a_kernel_heap_outlive_their_launch, "") {
  const Buffer pointers(Buffer::kDevice, 2 * kCount), out;
  auto* table = reinterpret_cast<int**>(static_cast<int*>(pointers));
  allocate_cells<<<1, kCount>>>(table);
  free_cells<<<1, kCount>>>(table, out);
  REQUIRE(fetch(out + 5) == 5);
}
