#include "kernels/elementwise.hpp"

#include <utility>

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

__device__ inline float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

__device__ inline float apply(Unary::Kind kind, float x, float a, float b) {
  // clang-format off
  switch (kind) {
    case Unary::kAffine:     return a * x + b;
    case Unary::kDivide:     return x / a;
    case Unary::kReciprocal: return a / x;
    case Unary::kClip:       return x < a ? a : (x > b ? b : x);
    case Unary::kLeakyRelu:  return x > 0 ? x : a * x;
    case Unary::kRelu:       return x < 0 ? 0 : x;
    case Unary::kSigmoid:    return sigmoid(x);
    case Unary::kTanh:       return tanhf(x);
    case Unary::kSoftRelu:   return x > 20 ? x : log1pf(expf(x));  // Equal in float32 from 20 on.
    case Unary::kExp:        return expf(x);
    case Unary::kLog:        return logf(x);
    case Unary::kSqrt:       return sqrtf(x);
    case Unary::kSquare:     return x * x;
    default:                 return fabsf(x);
  }
  // clang-format on
}

__device__ inline float slope(Unary function, float x, float y) {
  // clang-format off
  switch (function.kind) {
    case Unary::kAffine:     return function.a;
    case Unary::kDivide:     return 1 / function.a;
    case Unary::kReciprocal: return -y / x;
    case Unary::kClip:       return x < function.a || x > function.b ? 0 : 1;
    case Unary::kLeakyRelu:  return x > 0 ? 1 : function.a;
    case Unary::kRelu:       return x > 0 ? 1 : 0;
    case Unary::kSigmoid:    return y * (1 - y);
    case Unary::kTanh:       return 1 - y * y;
    case Unary::kSoftRelu:   return sigmoid(x);
    case Unary::kExp:        return y;
    case Unary::kLog:        return 1 / x;
    case Unary::kSqrt:       return 0.5F / y;
    case Unary::kSquare:     return 2 * x;
    default:                 return x > 0 ? 1 : (x < 0 ? -1 : 0);
  }
  // clang-format on
}

__device__ inline float apply(Binary function, float left, float right) {
  // clang-format off
  switch (function) {
    case Binary::kAdd:      return left + right;
    case Binary::kSubtract: return left - right;
    case Binary::kMultiply: return left * right;
    case Binary::kDivide:   return left / right;
    case Binary::kMaximum:  return fmaxf(left, right);
    case Binary::kMinimum:  return fminf(left, right);
    case Binary::kEqual:    return left == right ? 1 : 0;
    case Binary::kGreater:  return left > right ? 1 : 0;
    default:                return left > 0 ? left : left * right;
  }
  // clang-format on
}

// The first `vectors` threads take four elements each, and the others one each of the rest.
struct Split {
  int64_t vectors;
  int64_t threads;
};

Split split(int64_t count, bool aligned) {
  const int64_t vectors = aligned ? count / 4 : 0;
  return {vectors, count - 3 * vectors};
}

template <Unary::Kind kKind>
__global__ void unary_kernel(const float* x, float* y, float a, float b, Split work) {
  const int64_t thread = thread_index();
  if (thread < work.vectors) {
    const float4 in = load4(x + 4 * thread);
    store4(y + 4 * thread, {apply(kKind, in.x, a, b), apply(kKind, in.y, a, b),
                            apply(kKind, in.z, a, b), apply(kKind, in.w, a, b)});
  } else if (thread < work.threads) {
    const int64_t index = thread + 3 * work.vectors;
    y[index] = apply(kKind, x[index], a, b);
  }
}

template <Binary kFunction>
__global__ void binary_kernel(const float* left, const float* right, float* out, Split work) {
  const int64_t thread = thread_index();
  if (thread < work.vectors) {
    const float4 a = load4(left + 4 * thread);
    const float4 b = load4(right + 4 * thread);
    store4(out + 4 * thread, {apply(kFunction, a.x, b.x), apply(kFunction, a.y, b.y),
                              apply(kFunction, a.z, b.z), apply(kFunction, a.w, b.w)});
  } else if (thread < work.threads) {
    const int64_t index = thread + 3 * work.vectors;
    out[index] = apply(kFunction, left[index], right[index]);
  }
}

__global__ void broadcast_kernel(Binary function, const float* left, const float* right, float* out,
                                 Walk walk) {
  const int64_t index = thread_index();
  if (index >= walk.size) return;
  const Offsets offsets = locate(walk, index);
  out[index] = apply(function, left[offsets.first], right[offsets.second]);
}

__global__ void unary_gradient_kernel(Unary function, const float* x, const float* y,
                                      const float* dy, float* dx, int64_t count) {
  const int64_t index = thread_index();
  if (index < count) dx[index] = dy[index] * slope(function, x[index], y[index]);
}

__global__ void fill_kernel(float* out, float value, Split work) {
  const int64_t thread = thread_index();
  if (thread < work.vectors) {
    store4(out + 4 * thread, {value, value, value, value});
  } else if (thread < work.threads) {
    out[thread + 3 * work.vectors] = value;
  }
}

__global__ void convert_kernel(const void* in, Element from, void* out, Element to, int64_t count) {
  const int64_t index = thread_index();
  if (index >= count) return;
  if (from == Element::kFloat32) {
    store_as(to, out, index, static_cast<const float*>(in)[index]);
  } else if (from == Element::kInt32) {
    store_as(to, out, index, static_cast<const int32_t*>(in)[index]);
  } else {
    store_as(to, out, index, static_cast<const int64_t*>(in)[index]);
  }
}

template <int... kKinds>
auto unary_kernel_for(Unary::Kind kind, std::integer_sequence<int, kKinds...>) {
  using Kernel = void (*)(const float*, float*, float, float, Split);
  static constexpr Kernel kKernels[] = {unary_kernel<static_cast<Unary::Kind>(kKinds)>...};
  return kKernels[kind];
}

template <int... kFunctions>
auto binary_kernel_for(Binary function, std::integer_sequence<int, kFunctions...>) {
  using Kernel = void (*)(const float*, const float*, float*, Split);
  static constexpr Kernel kKernels[] = {binary_kernel<static_cast<Binary>(kFunctions)>...};
  return kKernels[static_cast<int>(function)];
}

}  // namespace

void unary(Unary function, const float* x, float* y, int64_t count, cudaStream_t stream) {
  const Split work = split(count, vector_aligned(x, y));
  launch(unary_kernel_for(function.kind, std::make_integer_sequence<int, Unary::kKindCount>()),
         work.threads, stream, x, y, function.a, function.b, work);
}

void unary_gradient(Unary function, const float* x, const float* y, const float* dy, float* dx,
                    int64_t count, cudaStream_t stream) {
  launch(unary_gradient_kernel, count, stream, function, x, y, dy, dx, count);
}

void binary(Binary function, const float* left, const float* right, float* out, const Walk& walk,
            cudaStream_t stream) {
  const Walk::Level& innermost = walk.levels[0];
  const bool dense = walk.rank == 0 || (walk.rank == 1 && innermost.first_stride == 1 &&
                                        innermost.second_stride == 1);
  if (!dense) return launch(broadcast_kernel, walk.size, stream, function, left, right, out, walk);
  constexpr auto kAll = std::make_integer_sequence<int, static_cast<int>(Binary::kCount)>();
  const Split work = split(walk.size, vector_aligned(left, right, out));
  launch(binary_kernel_for(function, kAll), work.threads, stream, left, right, out, work);
}

void fill(float* out, float value, int64_t count, cudaStream_t stream) {
  const Split work = split(count, vector_aligned(out));
  launch(fill_kernel, work.threads, stream, out, value, work);
}

void convert(const void* in, Element from, void* out, Element to, int64_t count,
             cudaStream_t stream) {
  launch(convert_kernel, count, stream, in, from, out, to, count);
}

}  // namespace heddle::kernels
