#include "kernels/reduce.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

// About as many threads as a large GPU holds at once.
constexpr int64_t kEnoughThreads = int64_t{1} << 18;
// The least that a thread should add up before splitting its work pays for a second launch.
constexpr int64_t kLeastPerThread = 256;
constexpr int kWarpsPerBlock = kBlock / kWarp;
// Loads that a thread has in flight when it reads strips.
constexpr int kRowsAtOnce = 8;

// Short rows would leave most of a warp idle, so they get one thread each, as columns do.
bool warp_per_row(Axis axis) {
  return axis.inner == 1 && axis.extent >= kWarp;
}

// Wide rows are read four columns a lane, and the warps of a block share out the rows.
bool block_per_strip(Axis axis) {
  return axis.inner % 4 == 0 && axis.inner >= 2 * kWarp && axis.extent >= kWarp;
}

// A long axis with few results is cut into parts, which a second launch combines.
struct Parts {
  int64_t count;
  int64_t length;
};

Parts cut(Axis axis) {
  const bool strips = block_per_strip(axis);
  const int64_t lanes = warp_per_row(axis) ? kWarp : (strips ? kWarpsPerBlock : 1);
  const int64_t threads = axis.outer * axis.inner / (strips ? 4 : 1) * lanes;
  if (threads == 0) return {1, axis.extent};
  const int64_t useful = kEnoughThreads / threads;
  const int64_t possible = axis.extent / (lanes * kLeastPerThread);
  const int64_t wanted = useful < possible ? useful : possible;
  if (wanted <= 1) return {1, axis.extent};
  const int64_t length = 4 * divide_up(axis.extent, 4 * wanted);
  return {divide_up(axis.extent, length), length};
}

template <typename Reducer>
__global__ void row_kernel(const float* __restrict__ in, float* __restrict__ out, Axis axis,
                           Parts parts, float scale, bool aligned) {
  const int64_t warp = thread_index() / kWarp;
  if (warp >= axis.outer * parts.count) return;
  const int lane = threadIdx.x % kWarp;
  const int64_t begin = warp % parts.count * parts.length;
  const int64_t length = min(parts.length, axis.extent - begin);
  const float* row = in + warp / parts.count * axis.extent + begin;
  float value = Reducer::identity();
  if (aligned) {
#pragma unroll 4
    for (int64_t index = 4 * lane; index < length; index += 4 * kWarp) {
      const float4 next = load4(row + index);
      value = Reducer::combine(value, Reducer::combine(Reducer::combine(next.x, next.y),
                                                       Reducer::combine(next.z, next.w)));
    }
  } else {
    for (int64_t index = lane; index < length; index += kWarp) {
      value = Reducer::combine(value, row[index]);
    }
  }
  value = across_warp<Reducer>(value);
  if (lane == 0) out[warp] = value * scale;
}

template <typename Reducer>
__global__ void column_kernel(const float* __restrict__ in, float* __restrict__ out, Axis axis,
                              Parts parts, float scale) {
  const int64_t index = thread_index();
  if (index >= axis.outer * parts.count * axis.inner) return;
  const int64_t slab = index / axis.inner;
  const int64_t begin = slab % parts.count * parts.length;
  const int64_t length = min(parts.length, axis.extent - begin);
  const float* column =
      in + (slab / parts.count * axis.extent + begin) * axis.inner + index % axis.inner;
  float value = Reducer::identity();
#pragma unroll 8
  for (int64_t step = 0; step < length; ++step) {
    value = Reducer::combine(value, column[step * axis.inner]);
  }
  out[index] = value * scale;
}

// `axis.inner` counts pieces of four floats, and a strip is a warp's width of them.
template <typename Reducer>
__global__ void strip_kernel(const float4* __restrict__ in, float4* __restrict__ out, Axis axis,
                             Parts parts, int64_t strips, float scale) {
  __shared__ float4 partial[kWarpsPerBlock][kWarp];
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned lane = threadIdx.x % kWarp;
  const int64_t slab = blockIdx.x / strips;
  const int64_t piece = blockIdx.x % strips * kWarp + lane;
  const int64_t begin = slab % parts.count * parts.length;
  const int64_t length = piece < axis.inner ? min(parts.length, axis.extent - begin) : 0;
  const float4* column = in + (slab / parts.count * axis.extent + begin) * axis.inner + piece;
  const float start = Reducer::identity();
  const float4 nothing = {start, start, start, start};
  float4 value = nothing;
#pragma unroll 1
  for (int64_t first = warp; first < length; first += kRowsAtOnce * kWarpsPerBlock) {
    float4 rows[kRowsAtOnce];
#pragma unroll
    for (int at = 0; at < kRowsAtOnce; ++at) {
      // Past the end it reads the last row again, so that no load hangs on a branch.
      rows[at] = column[min(first + at * kWarpsPerBlock, length - 1) * axis.inner];
    }
#pragma unroll
    for (int at = 0; at < kRowsAtOnce; ++at) {
      value = combine<Reducer>(value, first + at * kWarpsPerBlock < length ? rows[at] : nothing);
    }
  }
  partial[warp][lane] = value;
  __syncthreads();
  if (warp != 0 || piece >= axis.inner) return;
  for (int other = 1; other < kWarpsPerBlock; ++other) {
    value = combine<Reducer>(value, partial[other][lane]);
  }
  out[slab * axis.inner + piece] = scaled(value, scale);
}

template <typename Reducer>
void reduce_parts(const float* in, float* out, Axis axis, Parts parts, float scale,
                  cudaStream_t stream) {
  const int64_t results = axis.outer * parts.count * axis.inner;
  if (warp_per_row(axis)) {
    launch(row_kernel<Reducer>, results * kWarp, stream, in, out, axis, parts, scale,
           vector_aligned(in) && axis.extent % 4 == 0);
  } else if (block_per_strip(axis) && vector_aligned(in, out)) {
    axis.inner /= 4;
    const int64_t strips = divide_up(axis.inner, kWarp);
    launch(strip_kernel<Reducer>, axis.outer * parts.count * strips * kBlock, stream,
           reinterpret_cast<const float4*>(in), reinterpret_cast<float4*>(out), axis, parts, strips,
           scale);
  } else {
    launch(column_kernel<Reducer>, results, stream, in, out, axis, parts, scale);
  }
}

}  // namespace

int64_t reduce_scratch(Axis axis) {
  const int64_t count = cut(axis).count;
  return count == 1 ? 0 : axis.outer * count * axis.inner;
}

void reduce(Reduction reduction, const float* in, float* out, Axis axis, float scale,
            float* scratch, cudaStream_t stream) {
  constexpr decltype(&reduce_parts<Sum>) kPasses[] = {reduce_parts<Sum>, reduce_parts<Max>,
                                                      reduce_parts<Min>};
  const auto pass = kPasses[static_cast<int>(reduction)];
  const Parts parts = cut(axis);
  if (parts.count == 1) return pass(in, out, axis, parts, scale, stream);
  pass(in, scratch, axis, parts, 1, stream);
  pass(scratch, out, {axis.outer, parts.count, axis.inner}, {1, parts.count}, scale, stream);
}

}  // namespace heddle::kernels
