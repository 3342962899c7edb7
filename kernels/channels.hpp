// Kernels with one set of numbers for each channel: biases and batch norm. The channel is `axis`.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// The mean and the biased variance of each channel.
void channel_moments(const float* x, float* mean, float* variance, Axis axis, cudaStream_t stream);

// moving = momentum moving + (1 - momentum) current
void update_average(float* moving, const float* current, float momentum, int64_t count,
                    cudaStream_t stream);

struct Normalization {
  const float* mean;
  const float* variance;
  const float* gamma;  // Null stands for ones.
  float epsilon;
};

// What may follow a convolution, in this order. A null pointer leaves its step out.
struct Epilogue {
  const float* bias = nullptr;
  Normalization by = {};  // gamma (x - mean) / sqrt(variance + epsilon) + beta
  const float* beta = nullptr;
  const float* addend = nullptr;  // One for each element.
  bool rectifies = false;
};

// y = epilogue(x). `y` may be `x` or the addend.
void finish(const float* x, const Epilogue& epilogue, float* y, Axis axis, cudaStream_t stream);

// Folds the epilogue's bias and normalization into a convolution. `weight` is (filters, channels,
// taps), as `sizes` says, and `folded` is (filters, taps, channels).
void fold(const float* weight, const Epilogue& epilogue, float* folded, float* bias, Axis sizes,
          cudaStream_t stream);

// With `from_batch`, the mean and the variance are functions of x too.
void normalize_gradient(const float* x, const float* dy, Normalization by, bool from_batch,
                        float* dx, float* dgamma, float* dbeta, Axis axis, cudaStream_t stream);

}  // namespace heddle::kernels
