// Kernels that move elements without computing on them. They count in 32-bit words, so that one
// kernel serves every element type.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// `walk` gives the strides of `from` and `to`, in words.
void copy_strided(const void* from, void* to, const Walk& walk, cudaStream_t stream);

// Positions along an axis. One that is out of range wraps around, or is moved to the nearer end.
struct Positions {
  Element element;
  int64_t count;
  bool wrap;
};

// out (outer, positions.count, inner) = in (outer, extent, inner) at `indices`, in words.
void take(const void* in, const void* indices, void* out, Axis axis, Positions positions,
          cudaStream_t stream);

// Adds dy (outer, positions.count, inner) into dx (outer, extent, inner), in no fixed order.
void take_gradient(const float* dy, const void* indices, float* dx, Axis axis, Positions positions,
                   cudaStream_t stream);

}  // namespace heddle::kernels
