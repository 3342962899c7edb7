#include "kernels/random.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
__device__ uint4 philox(uint64_t counter, uint64_t seed) {
  uint4 state = {static_cast<uint32_t>(counter), static_cast<uint32_t>(counter >> 32), 0, 0};
  uint2 key = {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)};
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * state.x;
    const uint64_t second = uint64_t{0xCD9E8D57} * state.z;
    state = {static_cast<uint32_t>(second >> 32) ^ state.y ^ key.x, static_cast<uint32_t>(second),
             static_cast<uint32_t>(first >> 32) ^ state.w ^ key.y, static_cast<uint32_t>(first)};
    key.x += 0x9E3779B9;
    key.y += 0xBB67AE85;
  }
  return state;
}

__global__ void uniform_kernel(float* out, int64_t count, float low, float step, uint64_t seed,
                               bool aligned) {
  const int64_t first = 4 * thread_index();
  if (first >= count) return;
  const uint4 bits = philox(first / 4, seed);
  const auto scale = [&](uint32_t word) { return fmaf(static_cast<float>(word >> 8), step, low); };
  const float4 values = {scale(bits.x), scale(bits.y), scale(bits.z), scale(bits.w)};
  if (aligned && first + 4 <= count) return store4(out + first, values);
  out[first] = values.x;
  if (first + 1 < count) out[first + 1] = values.y;
  if (first + 2 < count) out[first + 2] = values.z;
  if (first + 3 < count) out[first + 3] = values.w;
}

}  // namespace

void uniform(float* out, int64_t count, float low, float high, uint64_t seed, cudaStream_t stream) {
  launch(uniform_kernel, divide_up(count, 4), stream, out, count, low, (high - low) * 0x1p-24F,
         seed, vector_aligned(out));
}

}  // namespace heddle::kernels
