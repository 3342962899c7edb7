#define SCENARIO_MAIN
#include "tests/cases/scenarios/cuda_helpers.hpp"

__global__ void fill_kernel(int* out, int value, int stride) {
  out[threadIdx.x * stride] = value;
}

__global__ void increment_kernel(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

void fill(int* out, int value, cudaStream_t stream, int count, int stride) {
  fill_kernel<<<1, count, 0, stream>>>(out, value, stride);
}

void increment(const int* in, int* out, cudaStream_t stream, int count) {
  increment_kernel<<<1, count, 0, stream>>>(in, out);
}

int fetch(const int* element) {
  int value = 0;
  CHECK(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDefault));
  return value;
}

void order_after(cudaStream_t waiter, cudaStream_t source) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaEventRecord(event, source));
  CHECK(cudaStreamWaitEvent(waiter, event));
  CHECK(cudaEventDestroy(event));
}

Buffer::Buffer(Place place, size_t count) : place_(place) {
  const size_t bytes = count * sizeof(int);
  CHECK(place == kPinned    ? cudaMallocHost(&data_, bytes)
        : place == kManaged ? cudaMallocManaged(&data_, bytes)
                            : cudaMalloc(&data_, bytes));
  if (place != kZeroedDevice) return;
  CHECK(cudaMemset(data_, 0, bytes));
  CHECK(cudaDeviceSynchronize());
}

Buffer::~Buffer() {
  CHECK(cudaDeviceSynchronize());
  CHECK(place_ == kPinned ? cudaFreeHost(data_) : cudaFree(data_));
}
