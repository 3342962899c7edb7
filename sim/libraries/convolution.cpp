#include "sim/libraries/convolution.hpp"

#include <algorithm>
#include <vector>

#include "sim/libraries/products.hpp"

namespace heddle::sim::libraries {
namespace {

// The outputs along one axis for which a tap of the filter falls inside the image.
struct Reach {
  int64_t first;
  int64_t end;
  int64_t offset;  // The input of output 0.
};

Reach reach_of(const Convolution& convolution, int axis, int64_t tap) {
  const Sliding& sliding = convolution.sliding;
  if (sliding.flipped) tap = convolution.filter[2 + axis] - 1 - tap;
  const int64_t offset = tap * sliding.dilation[axis] - sliding.padding[axis];
  const auto outputs_before = [&](int64_t input) {
    const int64_t stride = sliding.stride[axis];
    return std::clamp<int64_t>((input - offset + stride - 1) / stride, 0,
                               convolution.output[2 + axis]);
  };
  return {outputs_before(0), outputs_before(convolution.input[2 + axis]), offset};
}

// The windows of one group of one image form a matrix, with a row for each weight of a filter and a
// column for each output. Calls `visit(cell, pixel)` for each cell that is not padding.
template <typename Visit>
void for_each_cell(const Convolution& convolution, const Visit& visit) {
  const auto [filters, channels, filter_height, filter_width] = convolution.filter;
  const int64_t height = convolution.input[2];
  const int64_t width = convolution.input[3];
  const int64_t down_stride = convolution.sliding.stride[0];
  const int64_t across_stride = convolution.sliding.stride[1];
  const int64_t output_width = convolution.output[3];
  const int64_t outputs = convolution.output[2] * output_width;
  for (int64_t tap = 0; tap < filter_height * filter_width; ++tap) {
    const Reach down = reach_of(convolution, 0, tap / filter_width);
    const Reach across = reach_of(convolution, 1, tap % filter_width);
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t y = down.first; y < down.end; ++y) {
        const int64_t cells =
            (channel * filter_height * filter_width + tap) * outputs + y * output_width;
        const int64_t pixels =
            (channel * height + y * down_stride + down.offset) * width + across.offset;
        for (int64_t x = across.first; x < across.end; ++x) {
          visit(cells + x, pixels + x * across_stride);
        }
      }
    }
  }
}

// With a 1 x 1 filter that visits every pixel once, the image is its own matrix of windows.
bool is_pointwise(const Convolution& convolution) {
  const Sliding plain;
  return convolution.filter[2] == 1 && convolution.filter[3] == 1 &&
         convolution.sliding.stride == plain.stride && convolution.sliding.padding == plain.padding;
}

}  // namespace

Extents Sliding::output_sizes(const Extents& input, const Extents& filter) const {
  Extents output = {input[0], filter[0]};
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t slack =
        input[2 + axis] + 2 * padding[axis] - ((filter[2 + axis] - 1) * dilation[axis] + 1);
    output[2 + axis] = slack < 0 ? 0 : slack / stride[axis] + 1;
  }
  return output;
}

template <typename T>
void convolve(Pass pass, const Convolution& convolution, std::span<const T> first,
              std::span<const T> second, std::span<T> result) {
  const int64_t groups = convolution.sliding.groups;
  const int64_t filters = convolution.filter[0] / groups;
  const int64_t weights = convolution.filter[1] * convolution.filter[2] * convolution.filter[3];
  const int64_t pixels = convolution.filter[1] * convolution.input[2] * convolution.input[3];
  const int64_t outputs = convolution.output[2] * convolution.output[3];
  const bool pointwise = is_pointwise(convolution);
  std::vector<T> windows(pointwise ? 0 : weights * outputs);
  const auto unfold = [&](const T* image) -> const T* {
    if (pointwise) return image;
    for_each_cell(convolution, [&](int64_t cell, int64_t pixel) { windows[cell] = image[pixel]; });
    return windows.data();
  };

  for (int64_t part = 0; part < convolution.input[0] * groups; ++part) {
    const int64_t in_input = part * pixels;
    const int64_t in_filter = part % groups * filters * weights;
    const int64_t in_output = part * filters * outputs;
    if (pass == Pass::kForward) {
      multiply_add<T>({filters, outputs, weights}, {&second[in_filter]}, {unfold(&first[in_input])},
                      &result[in_output]);
    } else if (pass == Pass::kFilterGradient) {
      multiply_add<T>({filters, weights, outputs}, {&second[in_output]},
                      {unfold(&first[in_input]), true}, &result[in_filter]);
    } else {
      T* image = &result[in_input];
      std::ranges::fill(windows, 0);
      multiply_add<T>({weights, outputs, filters}, {&first[in_filter], true}, {&second[in_output]},
                      pointwise ? image : windows.data());
      if (pointwise) continue;
      for_each_cell(convolution,
                    [&](int64_t cell, int64_t pixel) { image[pixel] += windows[cell]; });
    }
  }
}

template void convolve(Pass, const Convolution&, std::span<const float>, std::span<const float>,
                       std::span<float>);
template void convolve(Pass, const Convolution&, std::span<const double>, std::span<const double>,
                       std::span<double>);

}  // namespace heddle::sim::libraries
