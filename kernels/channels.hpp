// Kernels with one set of numbers for each channel: biases and batch norm. The channel is `axis`.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// y += bias
void add_bias(float* y, const float* bias, Axis axis, cudaStream_t stream);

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

// y = gamma (x - mean) / sqrt(variance + epsilon) + beta. `y` may be `x`.
void normalize(const float* x, Normalization by, const float* beta, float* y, Axis axis,
               cudaStream_t stream);

// With `from_batch`, the mean and the variance are functions of x too.
void normalize_gradient(const float* x, const float* dy, Normalization by, bool from_batch,
                        float* dx, float* dgamma, float* dbeta, Axis axis, cudaStream_t stream);

}  // namespace heddle::kernels
