// Helpers for the kernels themselves.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/types.hpp"

namespace heddle::kernels {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
constexpr unsigned kWholeWarp = 0xffffffffU;

// Whole warps, and no more of them than `items` can keep busy.
inline unsigned block_for(int64_t items) {
  return static_cast<unsigned>(items >= kBlock ? kBlock : divide_up(items, kWarp) * kWarp);
}

// Launches at least `threads` threads. The grid's 2^31 blocks cover any array that fits a GPU.
template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), int64_t threads, cudaStream_t stream,
            Arguments... arguments) {
  if (threads == 0) return;
  const auto blocks = static_cast<unsigned>(divide_up(threads, kBlock));
  kernel<<<blocks, block_for(threads), 0, stream>>>(arguments...);
}

template <typename... Pointers>
bool vector_aligned(Pointers... pointers) {
  return ((reinterpret_cast<uintptr_t>(pointers) % sizeof(float4) == 0) && ...);
}

__device__ inline int64_t thread_index() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline float4 load4(const float* address) {
  return *reinterpret_cast<const float4*>(address);
}

__device__ inline void store4(float* address, float4 value) {
  *reinterpret_cast<float4*>(address) = value;
}

__device__ inline float4 scaled(float4 value, float factor) {
  return {value.x * factor, value.y * factor, value.z * factor, value.w * factor};
}

template <typename From>
__device__ void store_as(Element to, void* out, int64_t index, From value) {
  if (to == Element::kFloat32) {
    static_cast<float*>(out)[index] = static_cast<float>(value);
  } else if (to == Element::kInt32) {
    static_cast<int32_t*>(out)[index] = static_cast<int32_t>(value);
  } else {
    static_cast<int64_t*>(out)[index] = static_cast<int64_t>(value);
  }
}

struct Offsets {
  int64_t first = 0;
  int64_t second = 0;
};

__device__ inline Offsets locate(const Walk& walk, int64_t index) {
  Offsets offsets;
#pragma unroll
  for (int level = 0; level < Walk::kMaxRank; ++level) {
    if (level >= walk.rank) break;
    const int64_t rest = index / walk.levels[level].extent;
    const int64_t position = index - rest * walk.levels[level].extent;
    offsets.first += position * walk.levels[level].first_stride;
    offsets.second += position * walk.levels[level].second_stride;
    index = rest;
  }
  return offsets;
}

struct Sum {
  __device__ static float identity() { return 0; }
  __device__ static float combine(float a, float b) { return a + b; }
};

struct Max {
  __device__ static float identity() { return -INFINITY; }
  __device__ static float combine(float a, float b) { return fmaxf(a, b); }
};

struct Min {
  __device__ static float identity() { return INFINITY; }
  __device__ static float combine(float a, float b) { return fminf(a, b); }
};

template <typename Reducer>
__device__ float4 combine(float4 a, float4 b) {
  return {Reducer::combine(a.x, b.x), Reducer::combine(a.y, b.y), Reducer::combine(a.z, b.z),
          Reducer::combine(a.w, b.w)};
}

// Every lane of the warp must call this, and every lane gets the result.
template <typename Reducer>
__device__ float across_warp(float value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = Reducer::combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
}

}  // namespace heddle::kernels
