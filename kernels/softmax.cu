#include "kernels/softmax.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

// One warp for each line along the axis.
__global__ void softmax_kernel(const float* x, float* y, Axis axis, float scale, bool logarithm) {
  const int64_t line = thread_index() / kWarp;
  if (line >= axis.outer * axis.inner) return;
  const int64_t start = line / axis.inner * axis.extent * axis.inner + line % axis.inner;
  const int64_t first = start + threadIdx.x % kWarp * axis.inner;
  const int64_t end = start + axis.extent * axis.inner;
  const int64_t step = kWarp * axis.inner;

  float greatest = Max::identity();
#pragma unroll 1
  for (int64_t at = first; at < end; at += step) greatest = fmaxf(greatest, scale * x[at]);
  greatest = across_warp<Max>(greatest);
  float sum = 0;
#pragma unroll 1
  for (int64_t at = first; at < end; at += step) sum += expf(scale * x[at] - greatest);
  sum = across_warp<Sum>(sum);
#pragma unroll 1
  for (int64_t at = first; at < end; at += step) {
    const float shifted = scale * x[at] - greatest;
    y[at] = logarithm ? shifted - logf(sum) : expf(shifted) / sum;
  }
}

}  // namespace

void softmax(const float* x, float* y, Axis axis, float scale, bool logarithm,
             cudaStream_t stream) {
  launch(softmax_kernel, axis.outer * axis.inner * kWarp, stream, x, y, axis, scale, logarithm);
}

}  // namespace heddle::kernels
