// GELU in its approximation by tanh, which cuBLASLt and cuDNN both have.
#pragma once

#include <cmath>

namespace heddle::sim::libraries {

inline constexpr double kGeluScale = 0.7978845608028654;  // The square root of 2 / pi.
inline constexpr double kGeluCubic = 0.044715;

inline double gelu(double x) {
  return x / 2 * (1 + std::tanh(kGeluScale * (x + kGeluCubic * x * x * x)));
}

inline double gelu_slope(double x) {
  const double tanh = std::tanh(kGeluScale * (x + kGeluCubic * x * x * x));
  return (1 + tanh) / 2 + x / 2 * (1 - tanh * tanh) * kGeluScale * (1 + 3 * kGeluCubic * x * x);
}

}  // namespace heddle::sim::libraries
