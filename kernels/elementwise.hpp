// Arithmetic on each element. An output may be the very same memory as an input.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

struct Unary {
  enum Kind : uint8_t {
    kAffine,      // a x + b
    kDivide,      // x / a
    kReciprocal,  // a / x
    kClip,        // x, held within [a, b]
    kLeakyRelu,   // x if positive, else a x
    kRelu,
    kSigmoid,
    kTanh,
    kSoftRelu,
    kExp,
    kLog,
    kSqrt,
    kSquare,
    kAbs,
    kKindCount,
  };

  Kind kind = kAffine;
  float a = 1;
  float b = 0;
};

enum class Binary : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kEqual,    // 1 or 0
  kGreater,  // 1 or 0
  kPrelu,    // left if positive, else left * right
  kCount,
};

void unary(Unary function, const float* x, float* y, int64_t count, cudaStream_t stream);

// dx = dy f'(x), where y = f(x).
void unary_gradient(Unary function, const float* x, const float* y, const float* dy, float* dx,
                    int64_t count, cudaStream_t stream);

// `walk` gives the strides of `left` and `right`; `out` is dense.
void binary(Binary function, const float* left, const float* right, float* out, const Walk& walk,
            cudaStream_t stream);

void fill(float* out, float value, int64_t count, cudaStream_t stream);

// Floats become integers by dropping the fraction.
void convert(const void* in, Element from, void* out, Element to, int64_t count,
             cudaStream_t stream);

}  // namespace heddle::kernels
