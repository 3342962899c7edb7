#include "kernels/topk.hpp"

#include <utility>

#include "kernels/elementwise.hpp"
#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

constexpr int kLargestTile = 2 * kBlock;
// A sifting lane has this many loads in flight.
constexpr int kSiftedPerLane = 16;
// Long enough that few batches hold a new candidate, and short enough to balance the warps.
constexpr int64_t kLongestSift = 16384;
// About as many warps as a large GPU holds at once.
constexpr int64_t kEnoughWarps = 8192;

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

bool sifts(const TopK& problem) {
  return problem.k <= kWarp && problem.axis.extent > kLargestTile;
}

Level first_level(const TopK& problem) {
  if (sifts(problem)) {
    int64_t span = 2 * kSiftedPerLane * kWarp;
    while (span < kLongestSift && problem.axis.size() / span > kEnoughWarps) span *= 2;
    return level_of(problem, span);
  }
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

// One warp for each span. Lane i holds the i-th best so far, as its key above its place in the
// span. Nearly all elements lose to the k-th best, and cost only their load and a comparison.
__global__ void sift_kernel(const float* __restrict__ x, TopK problem, Level level, uint32_t* keys,
                            int64_t* positions, int64_t warps) {
  const int64_t warp = thread_index() / kWarp;
  if (warp >= warps) return;
  const unsigned lane = threadIdx.x % kWarp;
  const int64_t line = warp / level.runs;
  const int64_t run = warp % level.runs;
  const auto present =
      static_cast<unsigned>(min(level.span, problem.axis.extent - run * level.span));
  const float* source = x + element_of(problem.axis, line, run * level.span);
  uint64_t held = UINT64_MAX;
  uint64_t bound = UINT64_MAX;
#pragma unroll 1
  for (unsigned begin = 0; begin < present; begin += kSiftedPerLane * kWarp) {
    uint32_t batch[kSiftedPerLane];
    uint32_t best = UINT32_MAX;
#pragma unroll
    for (unsigned row = 0; row < kSiftedPerLane; ++row) {
      // Past the end it reads the last element again, so that no load hangs on a branch.
      const unsigned at = min(begin + row * kWarp + lane, present - 1);
      batch[row] = key_of(source[at * problem.axis.inner], problem.ascending);
      best = min(best, batch[row]);
    }
    if (!__any_sync(kWholeWarp, (uint64_t{best} << 32 | begin) < bound)) continue;
      // From the last to the first, or a line that keeps improving would insert every element.
#pragma unroll
    for (int row = kSiftedPerLane - 1; row >= 0; --row) {
      const unsigned at = begin + row * kWarp + lane;
      uint64_t offered = at < present ? uint64_t{batch[row]} << 32 | at : UINT64_MAX;
#pragma unroll 1
      while (const unsigned lanes = __ballot_sync(kWholeWarp, offered < bound)) {
        const unsigned chosen = kWarp - 1 - __clz(lanes);
        const uint64_t entering = __shfl_sync(kWholeWarp, offered, chosen);
        const uint64_t before = __shfl_up_sync(kWholeWarp, held, 1);
        if (held > entering) held = lane > 0 && before > entering ? before : entering;
        if (lane == chosen) offered = UINT64_MAX;
        bound = __shfl_sync(kWholeWarp, held, static_cast<int>(problem.k) - 1);
      }
    }
  }
  if (lane >= present || lane >= level.length) return;
  const int64_t target = line * level.kept + run * level.length + lane;
  keys[target] = static_cast<uint32_t>(held >> 32);
  positions[target] = run * level.span + static_cast<uint32_t>(held);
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
  const int64_t runs = lines * level.runs;
  if (sifts(problem)) {
    launch(sift_kernel, runs * kWarp, stream, x, problem, level, first.keys, first.positions, runs);
  } else {
    sort_tiles_kernel<<<static_cast<unsigned>(runs), static_cast<unsigned>(level.span / 2), 0,
                        stream>>>(x, problem, level, first.keys, first.positions);
  }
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
