#include "sim/libraries/algorithms.hpp"

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "sim/core/world.hpp"

namespace heddle::sim::libraries {
namespace {

struct WorkspaceQueries {
  std::vector<std::pair<Problem, int>> asked;  // Each problem with the number of an algorithm.
};

using Workspace = std::optional<uint64_t>;

Workspace never(const Problem& /*problem*/) {
  return std::nullopt;
}

Workspace none(const Problem& /*problem*/) {
  return 0;
}

Workspace unfolded_input(const Problem& problem) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  if (problem.channels_last) return std::nullopt;
  return product_of({input[0] * filter[1], filter[2] * filter[3], output[2], output[3]}) *
         size_of(problem.element);
}

uint64_t bytes_of(const Problem& problem, const Extents& sizes) {
  return product_of(sizes) * size_of(problem.element);
}

// Tensor cores want NHWC, and the other kernels NCHW. For the other layout cuDNN may copy the
// input, the filter and the output.
Workspace tables_or_copies(const Problem& problem) {
  constexpr uint64_t kTables = 1024;
  const auto& [input, filter, output, sliding] = problem.convolution;
  if (problem.channels_last == problem.tensor_cores && problem.pass != Pass::kFilterGradient) {
    return kTables;
  }
  return kTables + bytes_of(problem, input) + bytes_of(problem, filter) + bytes_of(problem, output);
}

Workspace filter_copy(const Problem& problem) {
  if (problem.channels_last || problem.convolution.sliding.dilation != Sliding().dilation) {
    return std::nullopt;
  }
  return bytes_of(problem, problem.convolution.filter);
}

// What the algorithms that work on transformed tiles all need.
bool can_transform(const Problem& problem, int64_t stride = 1) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  return !problem.channels_last && sliding.stride == Extents{stride, stride} &&
         sliding.dilation == Sliding().dilation && sliding.padding[0] < filter[2] &&
         sliding.padding[1] < filter[3] && problem.element != Element::kDouble;
}

bool has_square_filter(const Problem& problem, int64_t side) {
  return problem.convolution.filter[2] == side && problem.convolution.filter[3] == side;
}

int64_t steps_over(int64_t length, int64_t step) {
  return (length + step - 1) / step;
}

uint64_t groups_at_once(const Convolution& convolution) {
  return std::min<int64_t>(convolution.sliding.groups, 8);
}

// How many transformed tiles the filters and the images make, if a channel of the batch has
// `tiles`.
uint64_t transformed_tiles(const Convolution& convolution, int64_t tiles) {
  const int64_t channels = convolution.filter[1];
  const int64_t filters = convolution.filter[0] / convolution.sliding.groups;
  return groups_at_once(convolution) * (channels * filters + tiles * (channels + filters));
}

Workspace winograd_in_stages(const Problem& problem) {
  const bool small = has_square_filter(problem, 3);
  if (!can_transform(problem) || !(small || has_square_filter(problem, 5))) return std::nullopt;
  const Extents& output = problem.convolution.output;
  const int64_t step = small ? 4 : 9;
  const int64_t side = small ? 6 : 13;
  const int64_t batch =
      small && problem.pass == Pass::kFilterGradient ? output[0] : 16 * steps_over(output[0], 16);
  const int64_t tiles = batch * steps_over(output[2], step) * steps_over(output[3], step);
  return side * side * transformed_tiles(problem.convolution, tiles) * size_of(problem.element);
}

// The Fourier transform of real numbers has about half as many complex ones.
uint64_t spectrum_bytes(uint64_t height, uint64_t width) {
  return height * (width / 2 + 1) * 2 * sizeof(float);
}

Workspace fourier(const Problem& problem) {
  const auto& [input, filter, output, sliding] = problem.convolution;
  const uint64_t side = std::bit_ceil<uint64_t>(std::max<int64_t>(
      {input[2] + 2 * sliding.padding[0], input[3] + 2 * sliding.padding[1], 16}));
  if (!can_transform(problem) || side > 256) return std::nullopt;
  const uint64_t weights = filter[1] * (filter[0] / sliding.groups);
  uint64_t sources = input[0] * filter[1];
  uint64_t results = input[0] * (filter[0] / sliding.groups);
  if (problem.pass == Pass::kDataGradient) std::swap(sources, results);
  const uint64_t spectra = problem.pass == Pass::kFilterGradient
                               ? 2 * std::max(weights, sources + results) + results
                               : 2 * std::max(weights + sources, results);
  return groups_at_once(problem.convolution) *
         (spectra * spectrum_bytes(side, side) + weights * filter[2] * filter[3] * sizeof(float));
}

Workspace tiled_fourier(const Problem& problem) {
  constexpr int64_t kSide = 32;
  const auto& [input, filter, output, sliding] = problem.convolution;
  const bool by_rows = filter[2] == 1;
  if (!(can_transform(problem) || (can_transform(problem, 2) && !by_rows)) ||
      std::max(filter[2], filter[3]) > kSide ||
      (problem.pass == Pass::kFilterGradient && output[2] != 1 && output[3] != 1)) {
    return std::nullopt;
  }
  // It works on at most two tiles of an image at a time.
  const bool one_tile =
      std::max(input[2] + 2 * sliding.padding[0], input[3] + 2 * sliding.padding[1]) <= kSide;
  const int64_t tiles = input[0] * (by_rows ? input[2] : 1) * (one_tile ? 1 : 2);
  return transformed_tiles(problem.convolution, tiles) * spectrum_bytes(by_rows ? 1 : kSide, kSide);
}

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_FWD_ALGO_COUNT> kForward = {{
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, true, tables_or_copies},
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, true, none},
    {CUDNN_CONVOLUTION_FWD_ALGO_GEMM, true, unfolded_input},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, true, never},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, true, tiled_fourier},
    {CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, true, never},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT> kDataGradient = {{
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, true, tables_or_copies},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, true, never},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING, true, tiled_fourier},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT> kFilterGradient = {{
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, true, tables_or_copies},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3, false, filter_copy},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, true, winograd_in_stages},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT, true, fourier},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING, true, tiled_fourier},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD, true, never},
}};

}  // namespace

Shortage on_shortage(const Algorithm& algorithm, const Problem& problem) {
  if (algorithm.workspace == unfolded_input || algorithm.workspace == filter_copy) {
    return Shortage::kDepends;
  }
  if (algorithm.workspace != tables_or_copies) return Shortage::kFails;
  // These kernels copy nothing, and can do without their tables.
  const bool is_plain = !problem.channels_last && !problem.tensor_cores &&
                        problem.element == Element::kFloat && problem.pass != Pass::kFilterGradient;
  return is_plain ? Shortage::kRuns : Shortage::kDepends;
}

std::span<const Algorithm> algorithms_of(Pass pass) {
  if (pass == Pass::kForward) return kForward;
  if (pass == Pass::kDataGradient) return kDataGradient;
  return kFilterGradient;
}

void remember_workspace_query(const Problem& problem, int algorithm) {
  if (was_workspace_queried(problem, algorithm)) return;
  state<WorkspaceQueries>().asked.emplace_back(problem, algorithm);
}

bool was_workspace_queried(const Problem& problem, int algorithm) {
  return std::ranges::count(state<WorkspaceQueries>().asked, std::pair(problem, algorithm)) > 0;
}

}  // namespace heddle::sim::libraries
