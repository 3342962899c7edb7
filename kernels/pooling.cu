#include "kernels/pooling.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

struct Place {
  int64_t outer;
  int row;
  int column;
  int64_t inner;
};

__device__ inline Place place_of(int64_t index, int height, int width, int64_t inner) {
  const int64_t pixel = index / inner;
  const int64_t line = pixel / width;
  const int64_t outer = line / height;
  return {outer, static_cast<int>(line - outer * height), static_cast<int>(pixel - line * width),
          index - pixel * inner};
}

// The part of a window that lies in the input, and its length with the padding.
struct Range {
  int begin;
  int end;
  int padded;
};

__device__ inline Range range_of(const Windows& windows, int position) {
  const int begin = position * windows.stride - windows.padding;
  const int end = min(begin + windows.size, windows.input + windows.padding);
  return {max(begin, 0), min(end, windows.input), end - begin};
}

__device__ inline float divisor(Pooling::Kind kind, Range rows, Range columns) {
  if (kind == Pooling::kSum) return 1;
  if (kind == Pooling::kAverage) return static_cast<float>(rows.padded) * columns.padded;
  return static_cast<float>(rows.end - rows.begin) * (columns.end - columns.begin);
}

// Calls visit(index) for each input element in the window of output `index`, row by row.
template <typename Visit>
__device__ float visit_window(const Pooling& pooling, int64_t index, Visit visit) {
  const Place place = place_of(index, pooling.rows.output, pooling.columns.output, pooling.inner);
  const Range rows = range_of(pooling.rows, place.row);
  const Range columns = range_of(pooling.columns, place.column);
#pragma unroll 1
  for (int row = rows.begin; row < rows.end; ++row) {
    const int64_t line = (place.outer * pooling.rows.input + row) * pooling.columns.input;
    int64_t at = (line + columns.begin) * pooling.inner + place.inner;
#pragma unroll 1
    for (int column = columns.begin; column < columns.end; ++column, at += pooling.inner) visit(at);
  }
  return divisor(pooling.kind, rows, columns);
}

template <typename Reducer>
__global__ void pool_kernel(const float* __restrict__ x, float* __restrict__ y, Pooling pooling,
                            int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  float value = Reducer::identity();
  const float elements =
      visit_window(pooling, index, [&](int64_t at) { value = Reducer::combine(value, x[at]); });
  y[index] = pooling.kind == Pooling::kMax ? value : value / elements;
}

__device__ inline float4 over(float4 value, float divisor) {
  return {value.x / divisor, value.y / divisor, value.z / divisor, value.w / divisor};
}

// Four channels a thread. `pooling.inner` and `count` count such pieces.
template <typename Reducer>
__global__ void pool_fours_kernel(const float4* __restrict__ x, float4* __restrict__ y,
                                  Pooling pooling, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const float start = Reducer::identity();
  float4 value = {start, start, start, start};
  const float elements =
      visit_window(pooling, index, [&](int64_t at) { value = combine<Reducer>(value, x[at]); });
  y[index] = pooling.kind == Pooling::kMax ? value : over(value, elements);
}

// Windows of 2 x 2 that tile the image: each line of `y` comes from two whole lines of `x`. A
// thread makes four results, with all its loads in flight at once. The sizes count pieces of four
// floats.
template <typename Reducer, bool kChannelsLast>
__global__ void halve_kernel(const float4* __restrict__ x, float4* __restrict__ y, int64_t width,
                             int64_t inner, float scale, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t line = index / width;
  const int64_t along = index - line * width;
  const int64_t step = kChannelsLast ? inner : 1;
  const float4* top = x + 4 * width * line + 2 * along - along % step;
  const float4* bottom = top + 2 * width;
  const float4 a = combine<Reducer>(top[0], bottom[0]);
  const float4 b = combine<Reducer>(top[step], bottom[step]);
  const float start = Reducer::identity();  // A maximum of nothing but NaN is -infinity.
  const float4 v = combine<Reducer>(
      {start, start, start, start},
      kChannelsLast ? combine<Reducer>(a, b)
                    : combine<Reducer>({a.x, a.z, b.x, b.z}, {a.y, a.w, b.y, b.w}));
  y[index] = scaled(v, scale);
}

__global__ void max_gradient_kernel(const float* x, const float* dy, float* dx, Pooling pooling,
                                    int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  float greatest = -INFINITY;
  int64_t winner = -1;
  visit_window(pooling, index, [&](int64_t at) {
    if (x[at] > greatest) {
      greatest = x[at];
      winner = at;
    }
  });
  if (winner >= 0) atomicAdd(dx + winner, dy[index]);
}

// The windows that hold this input position.
__device__ inline Range covering(const Windows& windows, int position) {
  const int padded = position + windows.padding;
  const int begin = padded < windows.size ? 0 : (padded - windows.size) / windows.stride + 1;
  return {begin, min(padded / windows.stride + 1, windows.output), 0};
}

__global__ void average_gradient_kernel(const float* dy, float* dx, Pooling pooling,
                                        int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const Place place = place_of(index, pooling.rows.input, pooling.columns.input, pooling.inner);
  const Range rows = covering(pooling.rows, place.row);
  const Range columns = covering(pooling.columns, place.column);
  float sum = 0;
#pragma unroll 1
  for (int row = rows.begin; row < rows.end; ++row) {
    const int64_t line = (place.outer * pooling.rows.output + row) * pooling.columns.output;
#pragma unroll 1
    for (int column = columns.begin; column < columns.end; ++column) {
      sum += dy[(line + column) * pooling.inner + place.inner] /
             divisor(pooling.kind, range_of(pooling.rows, row), range_of(pooling.columns, column));
    }
  }
  dx[index] = sum;
}

int64_t output_size(const Pooling& pooling) {
  return pooling.outer * pooling.rows.output * pooling.columns.output * pooling.inner;
}

bool halves(const Windows& windows) {
  return windows.size == 2 && windows.stride == 2 && windows.padding == 0 &&
         windows.input == 2 * windows.output;
}

template <typename Reducer>
void pool_by(const float* x, float* y, Pooling pooling, cudaStream_t stream) {
  const int64_t count = output_size(pooling);
  const bool tiled = halves(pooling.rows) && halves(pooling.columns);
  const bool channels_last = pooling.inner % 4 == 0;
  const bool in_fours =
      channels_last || (tiled && pooling.inner == 1 && pooling.columns.output % 4 == 0);
  if (!in_fours || !vector_aligned(x, y)) {
    return launch(pool_kernel<Reducer>, count, stream, x, y, pooling, count);
  }
  const auto* from = reinterpret_cast<const float4*>(x);
  auto* to = reinterpret_cast<float4*>(y);
  const int64_t width = pooling.columns.output * pooling.inner / 4;
  pooling.inner /= 4;
  if (!tiled) {
    return launch(pool_fours_kernel<Reducer>, count / 4, stream, from, to, pooling, count / 4);
  }
  const bool averages = pooling.kind != Pooling::kMax && pooling.kind != Pooling::kSum;
  launch(channels_last ? halve_kernel<Reducer, true> : halve_kernel<Reducer, false>, count / 4,
         stream, from, to, width, pooling.inner, averages ? 0.25F : 1.0F, count / 4);
}

}  // namespace

void pool(const float* x, float* y, const Pooling& pooling, cudaStream_t stream) {
  (pooling.kind == Pooling::kMax ? pool_by<Max> : pool_by<Sum>)(x, y, pooling, stream);
}

void pool_gradient(const float* x, const float* dy, float* dx, const Pooling& pooling,
                   cudaStream_t stream) {
  const int64_t count = pooling.outer * pooling.rows.input * pooling.columns.input * pooling.inner;
  if (pooling.kind != Pooling::kMax) {
    return launch(average_gradient_kernel, count, stream, dy, dx, pooling, count);
  }
  fill(dx, 0, count, stream);
  launch(max_gradient_kernel, output_size(pooling), stream, x, dy, dx, pooling,
         output_size(pooling));
}

}  // namespace heddle::kernels
