#include "kernels/topk.hpp"

#include <utility>

#include "kernels/elementwise.hpp"
#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

constexpr int kLargestTile = 2 * kBlock;

// The runs of one line. Each comes from `span` elements; all but the last hold `length`.
struct Level {
  int64_t span;
  int64_t runs;
  int64_t length;
  int64_t kept;  // By all of them.
};

Level level_of(const TopK& problem, int64_t span) {
  const int64_t runs = divide_up(problem.axis.extent, span);
  const int64_t length = problem.k < span ? problem.k : span;
  const int64_t last = problem.axis.extent - (runs - 1) * span;
  return {span, runs, length, (runs - 1) * length + (last < length ? last : length)};
}

Level first_level(const TopK& problem) {
  int64_t tile = 2;
  while (tile < problem.axis.extent && tile < kLargestTile) tile *= 2;
  return level_of(problem, tile);
}

// An unsigned number that is smaller for the float that should come first.
__device__ inline uint32_t key_of(float value, bool ascending) {
  const uint32_t bits = value == 0 ? 0 : __float_as_uint(value);  // -0 ties with 0.
  const uint32_t rising = (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
  return ascending ? rising : ~rising;
}

__device__ inline int64_t element_of(Axis axis, int64_t line, int64_t position) {
  return (line / axis.inner * axis.extent + position) * axis.inner + line % axis.inner;
}

// A bitonic sort, with one block for each tile and one thread for each pair.
__global__ void sort_tiles_kernel(const float* x, TopK problem, Level level, uint32_t* keys,
                                  int64_t* positions) {
  __shared__ uint64_t tile[kLargestTile];  // The key above the place in the tile.
  const auto size = static_cast<unsigned>(level.span);
  const int64_t line = blockIdx.x / level.runs;
  const int64_t run = blockIdx.x % level.runs;
  const int64_t present = min(level.span, problem.axis.extent - run * size);
  const float* source = x + element_of(problem.axis, line, run * size);
#pragma unroll 1
  for (unsigned at = threadIdx.x; at < size; at += blockDim.x) {
    tile[at] = at < present
                   ? uint64_t{key_of(source[at * problem.axis.inner], problem.ascending)} << 32 | at
                   : UINT64_MAX;
  }
  __syncthreads();
#pragma unroll 1
  for (unsigned sorted = 2; sorted <= size; sorted *= 2) {
#pragma unroll 1
    for (unsigned distance = sorted / 2; distance > 0; distance /= 2) {
      const unsigned low = 2 * threadIdx.x - (threadIdx.x & (distance - 1));
      const uint64_t a = tile[low];
      const uint64_t b = tile[low + distance];
      if ((a > b) == ((low & sorted) == 0)) {
        tile[low] = b;
        tile[low + distance] = a;
      }
      __syncthreads();
    }
  }
  const int64_t start = line * level.kept + run * level.length;
#pragma unroll 1
  for (unsigned at = threadIdx.x; at < min(present, level.length); at += blockDim.x) {
    keys[start + at] = static_cast<uint32_t>(tile[at] >> 32);
    positions[start + at] = run * size + static_cast<uint32_t>(tile[at]);
  }
}

// Each element finds its place by counting those of the neighbouring run that come before it.
__global__ void merge_kernel(const uint32_t* keys, const int64_t* positions, Level from,
                             uint32_t* merged_keys, int64_t* merged_positions, Level to,
                             int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t line = index / from.kept;
  const int64_t at = index - line * from.kept;
  const int64_t run = at / from.length;
  const int64_t neighbour = (run ^ 1) * from.length;
  const uint32_t* others = keys + line * from.kept + neighbour;
  const uint32_t key = keys[index];
  const uint64_t bound = uint64_t{key} + (run & 1);  // The left run wins ties.
  int64_t low = 0;
  int64_t high = min(from.length, from.kept - neighbour);
  while (low < high) {
    const int64_t middle = (low + high) >> 1;
    if (others[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const int64_t rank = at - run * from.length + low;
  if (rank >= to.length) return;
  const int64_t target = line * to.kept + (run >> 1) * to.length + rank;
  merged_keys[target] = key;
  merged_positions[target] = positions[index];
}

__device__ inline int64_t line_of(int64_t result, const TopK& problem) {
  const int64_t inner = problem.axis.inner;
  return result / (problem.k * inner) * inner + result % inner;
}

__global__ void gather_kernel(const float* x, const int64_t* positions, TopK problem, float* values,
                              void* indices, Element index_type, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t line = line_of(index, problem);
  const int64_t position = positions[line * problem.k + index / problem.axis.inner % problem.k];
  if (values != nullptr) values[index] = x[element_of(problem.axis, line, position)];
  if (indices != nullptr) store_as(index_type, indices, index, position);
}

__global__ void scatter_kernel(const float* dy, const int64_t* indices, float* dx, TopK problem,
                               int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  dx[element_of(problem.axis, line_of(index, problem), indices[index])] = dy[index];
}

}  // namespace

int64_t topk_scratch(const TopK& problem) {
  if (problem.axis.size() == 0) return 0;
  return problem.axis.outer * problem.axis.inner * first_level(problem).kept;
}

void topk(const float* x, const TopK& problem, float* values, void* indices, Element index_type,
          SortedRuns first, SortedRuns second, cudaStream_t stream) {
  if (problem.axis.size() == 0) return;
  const int64_t lines = problem.axis.outer * problem.axis.inner;
  Level level = first_level(problem);
  sort_tiles_kernel<<<static_cast<unsigned>(lines * level.runs),
                      static_cast<unsigned>(level.span / 2), 0, stream>>>(
      x, problem, level, first.keys, first.positions);
  while (level.runs > 1) {
    const Level merged = level_of(problem, 2 * level.span);
    launch(merge_kernel, lines * level.kept, stream, first.keys, first.positions, level,
           second.keys, second.positions, merged, lines * level.kept);
    std::swap(first, second);
    level = merged;
  }
  launch(gather_kernel, lines * problem.k, stream, x, first.positions, problem, values, indices,
         index_type, lines * problem.k);
}

bool topk_fits_grid(const TopK& problem) {
  return problem.axis.outer * problem.axis.inner * first_level(problem).runs <= INT32_MAX;
}

void topk_gradient(const float* dy, const int64_t* indices, float* dx, const TopK& problem,
                   cudaStream_t stream) {
  fill(dx, 0, problem.axis.size(), stream);
  const int64_t count = problem.axis.outer * problem.k * problem.axis.inner;
  launch(scatter_kernel, count, stream, dy, indices, dx, problem, count);
}

}  // namespace heddle::kernels
