#include "sim/libraries/convolution.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "sim/libraries/products.hpp"

namespace heddle::sim::libraries {
namespace {

// The sizes of the image's axes in a tensor.
int64_t area_of(const Extents& sizes) {
  return product_of(Extents(sizes.begin() + 2, sizes.end()));
}

// One axis of the image. An image with fewer than three has outer ones of size one.
struct ImageAxis {
  int64_t inputs = 1;
  int64_t taps = 1;
  int64_t outputs = 1;
  int64_t padding = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
};

std::array<ImageAxis, 3> axes_of(const Convolution& convolution) {
  const auto& [input, filter, output, sliding] = convolution;
  std::array<ImageAxis, 3> axes;
  const size_t count = sliding.stride.size();
  for (size_t axis = 0; axis < count; ++axis) {
    axes[axes.size() - count + axis] = {input[2 + axis],      filter[2 + axis],
                                        output[2 + axis],     sliding.padding[axis],
                                        sliding.stride[axis], sliding.dilation[axis]};
  }
  return axes;
}

// The outputs along one axis for which a tap of the filter falls inside the image.
struct Reach {
  int64_t first;
  int64_t end;
  int64_t offset;  // The input of output 0.
};

Reach reach_of(const ImageAxis& axis, int64_t tap, bool flipped) {
  const int64_t offset = (flipped ? axis.taps - 1 - tap : tap) * axis.dilation - axis.padding;
  const auto outputs_before = [&](int64_t input) {
    return std::clamp<int64_t>((input - offset + axis.stride - 1) / axis.stride, 0, axis.outputs);
  };
  return {outputs_before(0), outputs_before(axis.inputs), offset};
}

// The windows of one group of one image form a matrix, with a row for each weight of a filter and a
// column for each output. Calls `visit(cell, pixel)` for each cell that is not padding.
template <typename Visit>
void for_each_cell(const Convolution& convolution, const Visit& visit) {
  const auto [depth, height, width] = axes_of(convolution);
  const bool flipped = convolution.sliding.flipped;
  const int64_t taps = depth.taps * height.taps * width.taps;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Reach back = reach_of(depth, tap / width.taps / height.taps, flipped);
    const Reach down = reach_of(height, tap / width.taps % height.taps, flipped);
    const Reach across = reach_of(width, tap % width.taps, flipped);
    for (int64_t channel = 0; channel < convolution.filter[1]; ++channel) {
      for (int64_t z = back.first; z < back.end; ++z) {
        const int64_t cell_rows = ((channel * taps + tap) * depth.outputs + z) * height.outputs;
        const int64_t pixel_rows =
            (channel * depth.inputs + z * depth.stride + back.offset) * height.inputs + down.offset;
        for (int64_t y = down.first; y < down.end; ++y) {
          const int64_t cells = (cell_rows + y) * width.outputs;
          const int64_t pixels = (pixel_rows + y * height.stride) * width.inputs + across.offset;
          for (int64_t x = across.first; x < across.end; ++x) {
            visit(cells + x, pixels + x * width.stride);
          }
        }
      }
    }
  }
}

// With a 1 x 1 filter that visits every pixel once, the image is its own matrix of windows.
bool is_pointwise(const Convolution& convolution) {
  return std::ranges::all_of(axes_of(convolution), [](const ImageAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.inputs == axis.outputs;
  });
}

}  // namespace

Extents Sliding::output_sizes(const Extents& input, const Extents& filter) const {
  Extents output = {input[0], filter[0]};
  for (size_t axis = 0; axis < stride.size(); ++axis) {
    const int64_t slack = input[2 + axis] + padding[axis] + padding_after[axis] -
                          ((filter[2 + axis] - 1) * dilation[axis] + 1);
    output.push_back(slack < 0 ? 0 : slack / stride[axis] + 1);
  }
  return output;
}

template <typename T>
void convolve(Pass pass, const Convolution& convolution, std::span<const T> first,
              std::span<const T> second, std::span<T> result) {
  const int64_t groups = convolution.sliding.groups;
  const int64_t filters = convolution.filter[0] / groups;
  const int64_t weights = convolution.filter[1] * area_of(convolution.filter);
  const int64_t pixels = convolution.filter[1] * area_of(convolution.input);
  const int64_t outputs = area_of(convolution.output);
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
