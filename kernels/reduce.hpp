// Reductions along one axis. The order of additions depends only on the sizes and on alignment, so
// results repeat. Maximum and minimum pass over NaN.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

enum class Reduction : uint8_t { kSum, kMax, kMin };

// Floats of scratch space that `reduce` needs.
int64_t reduce_scratch(Axis axis);

// out (outer, inner) = scale * reduction of in (outer, extent, inner).
void reduce(Reduction reduction, const float* in, float* out, Axis axis, float scale,
            float* scratch, cudaStream_t stream);

}  // namespace heddle::kernels
