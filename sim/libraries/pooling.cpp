#include "sim/libraries/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace heddle::sim::libraries {
namespace {

// The places in one image of the elements in the window of output `place`, without padding.
void list_window(const PoolingProblem& problem, int64_t place, std::vector<int64_t>& pixels) {
  const Pooling& pooling = problem.pooling;
  pixels.assign(1, 0);
  int64_t pitch = 1;
  for (size_t axis = pooling.window.size(); axis-- > 0;) {
    const int64_t size = problem.input[2 + axis];
    const int64_t start =
        place % problem.output[2 + axis] * pooling.stride[axis] - pooling.padding[axis];
    const int64_t end = std::min(start + pooling.window[axis], size);
    const auto inner = std::ssize(pixels);
    for (int64_t position = std::max<int64_t>(start, 0); position < end; ++position) {
      for (int64_t index = 0; index < inner; ++index) {
        pixels.push_back(pixels[index] + position * pitch);
      }
    }
    pixels.erase(pixels.begin(), pixels.begin() + inner);
    place /= problem.output[2 + axis];
    pitch *= size;
  }
}

// Calls `visit(output, image, pixels, divisor)` for each window. `image` is the index of the first
// element of the window's image, and `divisor` is what a mean divides by.
template <typename Visit>
void for_each_window(const PoolingProblem& problem, const Visit& visit) {
  const int64_t images = problem.input[0] * problem.input[1];
  const int64_t inputs = product_of(problem.input) / images;
  const int64_t outputs = product_of(problem.output) / images;
  std::vector<int64_t> pixels;
  for (int64_t place = 0; place < outputs; ++place) {
    list_window(problem, place, pixels);
    const int64_t divisor = problem.pooling.kind == PoolingKind::kMeanWithPadding
                                ? product_of(problem.pooling.window)
                                : std::ssize(pixels);
    for (int64_t image = 0; image < images; ++image) {
      visit(image * outputs + place, image * inputs, pixels, divisor);
    }
  }
}

// The first of the pixels with the greatest value, or -1 if there is none.
template <typename T>
int64_t place_of_maximum(const Pooling& pooling, const T* image,
                         const std::vector<int64_t>& pixels) {
  int64_t best = -1;
  for (const int64_t pixel : pixels) {
    if (std::isnan(image[pixel])) {
      if (pooling.propagates_nan) return pixel;
    } else if (best < 0 || image[pixel] > image[best]) {
      best = pixel;
    }
  }
  return best;
}

}  // namespace

Extents Pooling::output_sizes(const Extents& input) const {
  Extents output = {input[0], input[1]};
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const int64_t slack = input[2 + axis] + 2 * padding[axis] - window[axis];
    output.push_back(slack < 0 ? 0 : slack / stride[axis] + 1);
  }
  return output;
}

template <typename T>
void pool(const PoolingProblem& problem, std::span<const T> x, std::span<T> y) {
  for_each_window(problem, [&](int64_t output, int64_t image, const auto& pixels, int64_t divisor) {
    if (problem.pooling.kind == PoolingKind::kMaximum) {
      const int64_t best = place_of_maximum(problem.pooling, &x[image], pixels);
      y[output] = best < 0 ? -std::numeric_limits<T>::infinity() : x[image + best];
      return;
    }
    for (const int64_t pixel : pixels) y[output] += x[image + pixel];
    y[output] /= divisor;
  });
}

template <typename T>
void pool_backward(const PoolingProblem& problem, std::span<const T> dy, std::span<const T> x,
                   std::span<T> dx) {
  for_each_window(problem, [&](int64_t output, int64_t image, const auto& pixels, int64_t divisor) {
    if (problem.pooling.kind == PoolingKind::kMaximum) {
      const int64_t best = place_of_maximum(problem.pooling, &x[image], pixels);
      if (best >= 0) dx[image + best] += dy[output];
      return;
    }
    for (const int64_t pixel : pixels) dx[image + pixel] += dy[output] / divisor;
  });
}

template void pool(const PoolingProblem&, std::span<const float>, std::span<float>);
template void pool(const PoolingProblem&, std::span<const double>, std::span<double>);
template void pool_backward(const PoolingProblem&, std::span<const float>, std::span<const float>,
                            std::span<float>);
template void pool_backward(const PoolingProblem&, std::span<const double>, std::span<const double>,
                            std::span<double>);

}  // namespace heddle::sim::libraries
