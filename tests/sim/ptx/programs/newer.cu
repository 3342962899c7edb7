// Thrust, CUB and libcu++ as they are built for sm_90 and later, where they use bulk copies.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cassert>
#include <cuda/barrier>
#include <numeric>
#include <vector>

namespace {

constexpr int kCount = 40'011;  // Enough for whole tiles between the first and the last.
constexpr int kTile = 64;

struct Blend {
  __host__ __device__ int operator()(int a, int b) const { return 3 * a - b; }
};

// Reverses a tile through shared memory. Without the wait, it races with the copy.
__global__ void reverse(int* values, bool waits) {
  __shared__ alignas(16) int tile[kTile];
  __shared__ alignas(8) char storage[sizeof(cuda::barrier<cuda::thread_scope_block>)];
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x == 0) {
    cuda::memcpy_async(tile, values, cuda::aligned_size_t<16>(sizeof tile), barrier);
  }
  if (waits) barrier.arrive_and_wait();
  values[kTile + threadIdx.x] = tile[kTile - 1 - threadIdx.x];
}

}  // namespace

int main(int count, char**) {
  std::vector<int> values(kCount);
  for (int index = 0; index < kCount; ++index) values[index] = index * 7919 % 10'007;
  thrust::device_vector<int> input(values);
  thrust::device_vector<int> output(kCount - 1);
  // Without this promise about addresses, Thrust reads global memory directly.
  thrust::transform(input.begin() + 1, input.end(), input.begin(), output.begin(),
                    cuda::proclaim_copyable_arguments(Blend()));
  std::vector<int> expected(kCount - 1);
  std::transform(values.begin() + 1, values.end(), values.begin(), expected.begin(), Blend());
  std::vector<int> actual(kCount - 1);
  thrust::copy(output.begin(), output.end(), actual.begin());
  assert(actual == expected);
  assert(thrust::reduce(input.begin(), input.end()) == std::reduce(values.begin(), values.end()));

  reverse<<<1, kTile>>>(input.data().get(), count == 1);
  assert(input[kTile] == values[kTile - 1]);
}
