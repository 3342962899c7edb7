// Thrust and CUB on sizes that leave a partial tile, in memory that has never been written.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cassert>
#include <numeric>
#include <vector>

namespace {

constexpr int kCount = 20'011;

struct ByLowBits {
  __host__ __device__ bool operator()(int a, int b) const { return a % 64 < b % 64; }
};

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

// Too big for one word, so that tiles publish it with a fence and a flag.
struct Line {
  long long slope;
  long long offset;
  char unused;
};

struct Compose {
  __host__ __device__ Line operator()(Line a, Line b) const {
    return {a.slope * b.slope % 1009, (a.offset * b.slope + b.offset) % 1009, 0};
  }
};

template <class T>
std::vector<T> to_host(const thrust::device_vector<T>& values) {
  std::vector<T> result(values.size());
  thrust::copy(values.begin(), values.end(), result.begin());
  return result;
}

}  // namespace

int main() {
  std::vector<int> values(kCount);
  for (int index = 0; index < kCount; ++index) values[index] = index * 7919 % 10'007;
  thrust::device_vector<int> device(values);
  assert(thrust::reduce(device.begin(), device.end()) == std::reduce(values.begin(), values.end()));

  thrust::sort(device.begin(), device.end());
  std::sort(values.begin(), values.end());
  assert(to_host(device) == values);

  thrust::stable_sort(device.begin(), device.end(), ByLowBits());
  std::stable_sort(values.begin(), values.end(), ByLowBits());
  assert(to_host(device) == values);

  thrust::device_vector<int> odd(kCount);
  const auto end = thrust::copy_if(device.begin(), device.end(), odd.begin(), IsOdd());
  assert(end - odd.begin() == std::count_if(values.begin(), values.end(), IsOdd()));

  thrust::inclusive_scan(device.begin(), device.end(), device.begin());
  std::inclusive_scan(values.begin(), values.end(), values.begin());
  assert(to_host(device) == values);

  std::vector<Line> lines(kCount / 4, Line{3, 5, 0});
  thrust::device_vector<Line> composed(lines);
  thrust::inclusive_scan(composed.begin(), composed.end(), composed.begin(), Compose());
  std::inclusive_scan(lines.begin(), lines.end(), lines.begin(), Compose());
  assert(to_host(composed).back().offset == lines.back().offset);
}
