// Two-dimensional convolution and its two gradients, on packed NCHW tensors.
//
// Each is a matrix product for every image and group, over the input's unfolded windows. All of
// cuDNN's algorithms come here: they differ only in their workspace.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

enum class Pass : uint8_t { kForward, kDataGradient, kFilterGradient };

// How the filter moves over the image. The pairs are height, then width.
struct Sliding {
  std::array<int64_t, 2> padding = {0, 0};
  std::array<int64_t, 2> stride = {1, 1};
  std::array<int64_t, 2> dilation = {1, 1};
  int64_t groups = 1;
  bool flipped = false;  // True convolution, as against cross-correlation.

  // The output's sizes. The height or width is zero if the filter does not fit the image.
  Extents output_sizes(const Extents& input, const Extents& filter) const;
  bool operator==(const Sliding&) const = default;
};

struct Convolution {
  Extents input;
  Extents filter;  // Output channels, input channels of a group, height, width.
  Extents output;
  Sliding sliding;

  bool operator==(const Convolution&) const = default;
};

// Adds to `result`. The sources come in cuDNN's order: input and filter; filter and the output's
// gradient; input and the output's gradient.
template <typename T>
void convolve(Pass pass, const Convolution& convolution, std::span<const T> first,
              std::span<const T> second, std::span<T> result);

}  // namespace heddle::sim::libraries
