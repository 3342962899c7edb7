// New host memory that reaches a kernel. No scenario looks at what the kernel computes.
#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

namespace {

constexpr int kCount = 32;

struct Item {
  int used;
  int unused;
};

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}

__global__ void update(const Item* in, Item* out) {
  Item item = in[threadIdx.x];
  ++item.used;
  out[threadIdx.x] = item;
}

struct Letter {
  unsigned char code;
  int next;
};

__global__ void advance(Letter* letters) {
  letters[threadIdx.x].next = letters[threadIdx.x].code + 1;
}

template <typename T>
T* upload(const T* values) {
  T* copy = nullptr;
  cudaMalloc(&copy, kCount * sizeof(T));
  cudaMemcpy(copy, values, kCount * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

void double_in_place(int* values) {
  twice<<<1, kCount>>>(values, values);
  cudaDeviceSynchronize();
}

void write_first(int* values, int count) {
  for (int index = 0; index < count; ++index) values[index] = 0;
}

}  // namespace

BUGGY(an_upload_lacks_its_last_value, "uninitialized", "The device then computes") {
  int* values = new int[kCount];
  write_first(values, bug ? kCount - 1 : kCount);
  int* copy = upload(values);
  double_in_place(copy);
  cudaFree(copy);
}

BUGGY(a_kernel_reads_pinned_memory, "uninitialized", "of a pinned allocation") {
  int* values = nullptr;
  cudaMallocHost(&values, kCount * sizeof(int));
  write_first(values, bug ? kCount - 1 : kCount);
  double_in_place(values);
  cudaFreeHost(values);
}

BUGGY(the_host_reads_managed_memory, "uninitialized", "managed allocation") {
  int* values = nullptr;
  cudaMallocManaged(&values, kCount * sizeof(int));
  if (!bug) cudaMemset(values, 0, kCount * sizeof(int));
  cudaDeviceSynchronize();
  std::printf("%d\n", values[7]);
  cudaFree(values);
}

CORRECT(an_unused_member_goes_there_and_back, "") {
  Item* items = new Item[kCount];
  for (int index = 0; index < kCount; ++index) items[index].used = index;
  Item* copy = upload(items);
  update<<<1, kCount>>>(copy, copy);
  cudaMemcpy(items, copy, kCount * sizeof(Item), cudaMemcpyDeviceToHost);
  cudaFree(copy);
  opaque(opaque(items)[1].unused);
  std::fwrite(items, sizeof(Item), kCount, stdout);
  REQUIRE(items[1].used == 2);
}

CORRECT(the_data_equals_the_fills, "") {
  int* values = new int[kCount];
  std::memset(values, 0x7b, kCount * sizeof(int));
  std::memset(values, 0xf5, kCount * sizeof(int) / 2);
  int* copy = upload(values);
  double_in_place(copy);
  cudaFree(copy);
}

CORRECT(bytes_beside_padding_equal_the_fills, "") {
  Letter* letters = new Letter[kCount];
  for (int index = 0; index < kCount; ++index) letters[index].code = index % 2 == 0 ? 0x7b : 0xf5;
  Letter* copy = upload(letters);
  advance<<<1, kCount>>>(copy);
  cudaFree(copy);
}
