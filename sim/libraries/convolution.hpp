// Convolution in one to three dimensions and its two gradients, on packed NCHW tensors.
//
// Each is a matrix product for every image and group, over the input's unfolded windows. All of
// cuDNN's algorithms come here: they differ only in their workspace.
#pragma once

#include <cstdint>
#include <span>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

enum class Pass : uint8_t { kForward, kDataGradient, kFilterGradient };

// How the filter moves over the image, along each of its axes.
struct Sliding {
  Extents padding = {0, 0};  // Before the image.
  Extents padding_after = {0, 0};
  Extents stride = {1, 1};
  Extents dilation = {1, 1};
  int64_t groups = 1;
  bool flipped = false;  // True convolution, as against cross-correlation.

  // The output's sizes. One of them is zero if the filter does not fit the image.
  Extents output_sizes(const Extents& input, const Extents& filter) const;
  bool operator==(const Sliding&) const = default;
};

struct Convolution {
  Extents input;
  Extents filter;  // Output channels, input channels of a group, and the image's axes.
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
