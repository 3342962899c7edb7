// Pooling in two or three dimensions and its gradient, on packed NCHW tensors.
#pragma once

#include <span>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

enum class PoolingKind : uint8_t { kMaximum, kMeanWithPadding, kMeanWithoutPadding };

struct Pooling {
  PoolingKind kind = PoolingKind::kMaximum;
  bool propagates_nan = false;
  Extents window;  // These three have a number for each axis of the image.
  Extents padding;
  Extents stride;

  // One of them is zero if the window does not fit the image.
  Extents output_sizes(const Extents& input) const;
};

struct PoolingProblem {
  Pooling pooling;
  Extents input;
  Extents output;
};

template <typename T>
void pool(const PoolingProblem& problem, std::span<const T> x, std::span<T> y);

// Adds to `dx`. A maximum's gradient goes to the first element of its window that has that value. A
// mean does not read `x`.
template <typename T>
void pool_backward(const PoolingProblem& problem, std::span<const T> dy, std::span<const T> x,
                   std::span<T> dx);

}  // namespace heddle::sim::libraries
