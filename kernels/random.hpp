// Random numbers from a counter: element i depends on the seed and on i, and on nothing else.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// low + (high - low) u, with u uniform on the multiples of 2^-24 in [0, 1).
void uniform(float* out, int64_t count, float low, float high, uint64_t seed, cudaStream_t stream);

}  // namespace heddle::kernels
