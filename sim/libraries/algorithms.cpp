#include "sim/libraries/algorithms.hpp"

#include <cudnn.h>

#include <array>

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

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_FWD_ALGO_COUNT> kForward = {{
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, true, offsets},
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, true, none},
    {CUDNN_CONVOLUTION_FWD_ALGO_GEMM, true, unfolded_input},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, true, never},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, true, never},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT, true, never},
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, true, never},
    {CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, true, never},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT> kDataGradient = {{
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, true, offsets},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, true, never},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED, true, never},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, true, never},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING, true, never},
}};

constexpr std::array<Algorithm, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT> kFilterGradient = {{
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, true, offsets},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, false, none},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3, false, offsets},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, true, never},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT, true, never},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING, true, never},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD, true, never},
}};

}  // namespace

std::span<const Algorithm> algorithms_of(Pass pass) {
  if (pass == Pass::kForward) return kForward;
  if (pass == Pass::kDataGradient) return kDataGradient;
  return kFilterGradient;
}

}  // namespace heddle::sim::libraries
