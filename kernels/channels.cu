#include "kernels/channels.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

__device__ inline float inverse_deviation(const Normalization& by, int64_t channel) {
  return 1 / sqrtf(by.variance[channel] + by.epsilon);
}

__device__ inline float gamma_of(const Normalization& by, int64_t channel) {
  return by.gamma != nullptr ? by.gamma[channel] : 1;
}

// The part of an epilogue that is the same throughout a channel.
struct Affine {
  __device__ Affine(const Epilogue& epilogue, int64_t channel) {
    if (epilogue.bias != nullptr) bias = epilogue.bias[channel];
    if (epilogue.by.mean == nullptr) return;
    centre = epilogue.by.mean[channel];
    scale = gamma_of(epilogue.by, channel) * inverse_deviation(epilogue.by, channel);
    shift = epilogue.beta[channel];
  }

  __device__ float operator()(float x) const { return fmaf(x + bias - centre, scale, shift); }

  float bias = 0;
  float centre = 0;
  float scale = 1;
  float shift = 0;
};

__device__ inline float rectified(const Epilogue& epilogue, float x) {
  return epilogue.rectifies && x < 0 ? 0 : x;
}

__global__ void finish_kernel(const float* x, Epilogue epilogue, float* y, Axis axis,
                              int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  float value = Affine(epilogue, index / axis.inner % axis.extent)(x[index]);
  if (epilogue.addend != nullptr) value += epilogue.addend[index];
  y[index] = rectified(epilogue, value);
}

// Four elements a thread: of four channels if those come last, and otherwise of one.
template <bool kChannelsLast>
__global__ void finish_fours_kernel(const float* x, Epilogue epilogue, float* y, Axis axis,
                                    int64_t count) {
  const int64_t index = 4 * thread_index();
  if (index >= count) return;
  float4 v = load4(x + index);
  const int64_t channel = (kChannelsLast ? index : index / axis.inner) % axis.extent;
  const Affine first(epilogue, channel);
  const auto of = [&](int step) {
    return kChannelsLast ? Affine(epilogue, channel + step) : first;
  };
  v = {first(v.x), of(1)(v.y), of(2)(v.z), of(3)(v.w)};
  if (epilogue.addend != nullptr) {
    const float4 addend = load4(epilogue.addend + index);
    v = {v.x + addend.x, v.y + addend.y, v.z + addend.z, v.w + addend.w};
  }
  store4(y + index, {rectified(epilogue, v.x), rectified(epilogue, v.y), rectified(epilogue, v.z),
                     rectified(epilogue, v.w)});
}

__global__ void fold_kernel(const float* weight, Epilogue epilogue, float* folded, float* bias,
                            Axis sizes, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  const int64_t filter = index / (sizes.extent * sizes.inner);
  const int64_t within = index - filter * sizes.extent * sizes.inner;
  const int64_t tap = within / sizes.extent;
  const int64_t channel = within - tap * sizes.extent;
  const Affine affine(epilogue, filter);
  folded[index] = affine.scale * weight[(filter * sizes.extent + channel) * sizes.inner + tap];
  if (within == 0) bias[filter] = affine(0);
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

void channel_moments(const float* x, float* mean, float* variance, Axis axis, cudaStream_t stream) {
  launch_per_channel(moments_kernel, axis, stream, x, mean, variance);
}

void update_average(float* moving, const float* current, float momentum, int64_t count,
                    cudaStream_t stream) {
  launch(average_kernel, count, stream, moving, current, momentum, count);
}

void finish(const float* x, const Epilogue& epilogue, float* y, Axis axis, cudaStream_t stream) {
  const int64_t count = axis.size();
  const bool channels_last = axis.inner == 1;
  if ((channels_last ? axis.extent : axis.inner) % 4 != 0 ||
      !vector_aligned(x, y, epilogue.addend)) {
    return launch(finish_kernel, count, stream, x, epilogue, y, axis, count);
  }
  launch(channels_last ? finish_fours_kernel<true> : finish_fours_kernel<false>, count / 4, stream,
         x, epilogue, y, axis, count);
}

void fold(const float* weight, const Epilogue& epilogue, float* folded, float* bias, Axis sizes,
          cudaStream_t stream) {
  launch(fold_kernel, sizes.size(), stream, weight, epilogue, folded, bias, sizes, sizes.size());
}

void normalize_gradient(const float* x, const float* dy, Normalization by, bool from_batch,
                        float* dx, float* dgamma, float* dbeta, Axis axis, cudaStream_t stream) {
  launch_per_channel(parameter_gradient_kernel, axis, stream, x, dy, by, dgamma, dbeta);
  const float share = from_batch ? 1 / static_cast<float>(axis.outer * axis.inner) : 0;
  launch(data_gradient_kernel, axis.size(), stream, x, dy, by, share, dgamma, dbeta, dx, axis,
         axis.size());
}

}  // namespace heddle::kernels
