// Softmax along one axis, safe from overflow.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// y = softmax(scale x), or its logarithm.
void softmax(const float* x, float* y, Axis axis, float scale, bool logarithm, cudaStream_t stream);

}  // namespace heddle::kernels
