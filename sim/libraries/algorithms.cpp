#include "sim/libraries/algorithms.hpp"

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <bit>

namespace heddle::sim::libraries {
namespace {

using Workspace = std::optional<uint64_t>;

Workspace never(const Problem& /*problem*/) {
  return std::nullopt;
}

Workspace none(const Problem& /*problem*/) {
  return 0;
}

Workspace unfolded_input(const Problem& problem) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  return product_of({input[0] * filter[1], filter[2] * filter[3], output[2], output[3]}) *
         size_of(problem.element);
}

Workspace offsets(const Problem& problem) {
  return (problem.convolution.output[2] * problem.convolution.output[3] + 1) * sizeof(int32_t);
}

// What the algorithms that work on transformed tiles all need.
bool slides_plainly(const Problem& problem) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  const Sliding plain;
  return sliding.stride == plain.stride && sliding.dilation == plain.dilation &&
         sliding.padding[0] < filter[2] && sliding.padding[1] < filter[3] &&
         problem.element != Element::kDouble;
}

bool has_square_filter(const Problem& problem, int64_t side) {
  return problem.convolution.filter[2] == side && problem.convolution.filter[3] == side;
}

// How many transformed tiles one group's filters and images make, if an image has `tiles`.
uint64_t transformed_tiles(const Convolution& convolution, int64_t tiles) {
  const int64_t channels = convolution.filter[1];
  const int64_t filters = convolution.filter[0] / convolution.sliding.groups;
  return channels * filters + convolution.input[0] * tiles * (channels + filters);
}

int64_t tiles_over(const Extents& image, int64_t height, int64_t width) {
  return (image[2] + height - 1) / height * ((image[3] + width - 1) / width);
}

Workspace winograd(const Problem& problem) {
  if (!slides_plainly(problem) || !has_square_filter(problem, 3)) return std::nullopt;
  // Each filter is copied, and then transformed to 4 x 4.
  return (9 + 16) * transformed_tiles(problem.convolution, 0) * sizeof(float);
}

Workspace winograd_in_stages(const Problem& problem) {
  const bool small = has_square_filter(problem, 3);
  if (!slides_plainly(problem) || !(small || has_square_filter(problem, 5))) return std::nullopt;
  const int64_t step = small ? 4 : 9;
  const int64_t side = small ? 6 : 13;
  const int64_t tiles = tiles_over(problem.convolution.output, step, step);
  return side * side * transformed_tiles(problem.convolution, tiles) * size_of(problem.element);
}

// The transform of a real square is half a square of complex numbers.
uint64_t spectrum_bytes(uint64_t side) {
  return side * (side / 2 + 1) * 2 * sizeof(float);
}

Workspace fourier(const Problem& problem) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  const uint64_t side =
      std::max<int64_t>({input[2] + 2 * sliding.padding[0], input[3] + 2 * sliding.padding[1], 16});
  if (!slides_plainly(problem) || problem.channels_last || side > 256) return std::nullopt;
  return transformed_tiles(problem.convolution, 1) * spectrum_bytes(std::bit_ceil(side));
}

Workspace tiled_fourier(const Problem& problem) {
  constexpr int64_t kSide = 32;
  const auto& [input, filter, output, sliding] = problem.convolution;
  if (!slides_plainly(problem) || problem.channels_last || std::max(filter[2], filter[3]) > kSide) {
    return std::nullopt;
  }
  if (problem.pass == Pass::kFilterGradient && output[2] != 1 && output[3] != 1)
    return std::nullopt;
  return transformed_tiles(problem.convolution, 1) * spectrum_bytes(kSide);
}

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_FWD_ALGO_COUNT> kForward = {{
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, true, offsets},
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, true, none},
    {CUDNN_CONVOLUTION_FWD_ALGO_GEMM, true, unfolded_input},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, true, winograd},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, true, tiled_fourier},
    {CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, true, never},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT> kDataGradient = {{
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, true, offsets},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, true, winograd},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING, true, tiled_fourier},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT> kFilterGradient = {{
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, true, offsets},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3, false, offsets},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING, true, tiled_fourier},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD, true, never},
}};

}  // namespace

std::span<const Algorithm> algorithms_of(Pass pass) {
  if (pass == Pass::kForward) return kForward;
  if (pass == Pass::kDataGradient) return kDataGradient;
  return kFilterGradient;
}

}  // namespace heddle::sim::libraries
