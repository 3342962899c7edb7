// Two-dimensional pooling of arrays seen as (outer, height, width, inner). For NCHW, `outer` is
// batch x channels and `inner` is 1; for NHWC they are the batch and the channels.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// The windows along one axis. The last may reach past the padding.
struct Windows {
  int input;
  int output;
  int size;
  int stride;
  int padding;
};

struct Pooling {
  enum Kind : uint8_t {
    kMax,
    kAverage,             // Padding counts as zeros.
    kAverageWithoutPads,  // Padding does not count.
    kSum,
  };

  Kind kind;
  int64_t outer;
  Windows rows;
  Windows columns;
  int64_t inner;
};

void pool(const float* x, float* y, const Pooling& pooling, cudaStream_t stream);

// The gradient of a maximum goes to the first element that has it.
void pool_gradient(const float* x, const float* dy, float* dx, const Pooling& pooling,
                   cudaStream_t stream);

}  // namespace heddle::kernels
