#include "kernels/channels.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

// y = (x - centre) scale + shift
struct Affine {
  float centre;
  float scale;
  float shift;

  __device__ float operator()(float x) const { return fmaf(x - centre, scale, shift); }
  __device__ float4 operator()(float4 x) const {
    return {(*this)(x.x), (*this)(x.y), (*this)(x.z), (*this)(x.w)};
  }
};

__device__ inline float inverse_deviation(const Normalization& by, int64_t channel) {
  return 1 / sqrtf(by.variance[channel] + by.epsilon);
}

__device__ inline float gamma_of(const Normalization& by, int64_t channel) {
  return by.gamma != nullptr ? by.gamma[channel] : 1;
}

// In both kernels `axis.inner` counts pieces.
template <typename Piece>
__global__ void bias_kernel(Piece* y, const float* bias, Axis axis, int64_t count) {
  const int64_t index = thread_index();
  if (index < count) y[index] = Affine{0, 1, bias[index / axis.inner % axis.extent]}(y[index]);
}

template <typename Piece>
__global__ void normalize_kernel(const Piece* x, Normalization by, const float* beta, Piece* y,
                                 Axis axis, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t channel = index / axis.inner % axis.extent;
  const float scale = gamma_of(by, channel) * inverse_deviation(by, channel);
  y[index] = Affine{by.mean[channel], scale, beta[channel]}(x[index]);
}

// The sum of term(index) over the channel of this block. Every thread gets it.
template <typename Term>
__device__ float channel_sum(Axis axis, Term term) {
  __shared__ float partial[kBlock / kWarp];
  float sum = 0;
  for (int64_t at = threadIdx.x; at < axis.outer * axis.inner; at += blockDim.x) {
    sum += term((at / axis.inner * axis.extent + blockIdx.x) * axis.inner + at % axis.inner);
  }
  sum = across_warp<Sum>(sum);
  __syncthreads();  // An earlier call may still be reading.
  if (threadIdx.x % kWarp == 0) partial[threadIdx.x / kWarp] = sum;
  __syncthreads();
  sum = 0;
#pragma unroll 1
  for (unsigned warp = 0; warp < blockDim.x / kWarp; ++warp) sum += partial[warp];
  return sum;
}

// Two passes, since the mean of squares less the squared mean cancels badly in float32.
__global__ void moments_kernel(const float* x, float* mean, float* variance, Axis axis) {
  const auto count = static_cast<float>(axis.outer * axis.inner);
  const float centre = channel_sum(axis, [&](int64_t index) { return x[index]; }) / count;
  const float squares =
      channel_sum(axis, [&](int64_t index) { return (x[index] - centre) * (x[index] - centre); });
  if (threadIdx.x != 0) return;
  mean[blockIdx.x] = centre;
  variance[blockIdx.x] = squares / count;
}

__global__ void average_kernel(float* moving, const float* current, float momentum, int64_t count) {
  const int64_t index = thread_index();
  if (index < count) moving[index] = momentum * moving[index] + (1 - momentum) * current[index];
}

__global__ void parameter_gradient_kernel(const float* x, const float* dy, Normalization by,
                                          float* dgamma, float* dbeta, Axis axis) {
  const float mean = by.mean[blockIdx.x];
  const float plain = channel_sum(axis, [&](int64_t index) { return dy[index]; });
  const float weighted =
      channel_sum(axis, [&](int64_t index) { return dy[index] * (x[index] - mean); });
  if (threadIdx.x != 0) return;
  dbeta[blockIdx.x] = plain;
  dgamma[blockIdx.x] = weighted * inverse_deviation(by, blockIdx.x);
}

// `share` is each element's part in the batch statistics.
__global__ void data_gradient_kernel(const float* x, const float* dy, Normalization by, float share,
                                     const float* dgamma, const float* dbeta, float* dx, Axis axis,
                                     int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t channel = index / axis.inner % axis.extent;
  const float inverse = inverse_deviation(by, channel);
  const float normal = (x[index] - by.mean[channel]) * inverse;
  const float through_statistics = share * (dbeta[channel] + normal * dgamma[channel]);
  dx[index] = gamma_of(by, channel) * inverse * (dy[index] - through_statistics);
}

template <typename... Parameters, typename... Arguments>
void launch_per_channel(void (*kernel)(Parameters...), Axis axis, cudaStream_t stream,
                        Arguments... arguments) {
  if (axis.extent == 0) return;
  const unsigned threads = axis.size() == 0 ? kWarp : block_for(axis.outer * axis.inner);
  kernel<<<static_cast<unsigned>(axis.extent), threads, 0, stream>>>(arguments..., axis);
}

}  // namespace

void add_bias(float* y, const float* bias, Axis axis, cudaStream_t stream) {
  if (axis.inner % 4 != 0 || !vector_aligned(y)) {
    return launch(bias_kernel<float>, axis.size(), stream, y, bias, axis, axis.size());
  }
  axis.inner /= 4;
  launch(bias_kernel<float4>, axis.size(), stream, reinterpret_cast<float4*>(y), bias, axis,
         axis.size());
}

void channel_moments(const float* x, float* mean, float* variance, Axis axis, cudaStream_t stream) {
  launch_per_channel(moments_kernel, axis, stream, x, mean, variance);
}

void update_average(float* moving, const float* current, float momentum, int64_t count,
                    cudaStream_t stream) {
  launch(average_kernel, count, stream, moving, current, momentum, count);
}

void normalize(const float* x, Normalization by, const float* beta, float* y, Axis axis,
               cudaStream_t stream) {
  if (axis.inner % 4 != 0 || !vector_aligned(x, y)) {
    return launch(normalize_kernel<float>, axis.size(), stream, x, by, beta, y, axis, axis.size());
  }
  axis.inner /= 4;
  launch(normalize_kernel<float4>, axis.size(), stream, reinterpret_cast<const float4*>(x), by,
         beta, reinterpret_cast<float4*>(y), axis, axis.size());
}

void normalize_gradient(const float* x, const float* dy, Normalization by, bool from_batch,
                        float* dx, float* dgamma, float* dbeta, Axis axis, cudaStream_t stream) {
  launch_per_channel(parameter_gradient_kernel, axis, stream, x, dy, by, dgamma, dbeta);
  const float share = from_batch ? 1 / static_cast<float>(axis.outer * axis.inner) : 0;
  launch(data_gradient_kernel, axis.size(), stream, x, dy, by, share, dgamma, dbeta, dx, axis,
         axis.size());
}

}  // namespace heddle::kernels
