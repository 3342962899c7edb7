// One two-dimensional convolution through cuDNN: its descriptors, its algorithm and its launch.
#pragma once

#include <array>

#include "kernels/channels.hpp"
#include "runtime/array/operator.hpp"

namespace heddle::runtime {

struct ConvolutionGeometry {
  std::array<int, 2> stride;
  std::array<int, 2> padding;
  std::array<int, 2> dilation;
  int groups;
  bool channels_last;
};

// Which of the three arrays is computed from the other two.
enum class ConvolutionPass : uint8_t { kForward, kDataGradient, kWeightGradient };

// Each array has at least 1 and fewer than 2^31 elements. The first call for some sizes picks the
// algorithm, and blocks if it times them. If the fastest one's workspace does not fit the device,
// the next is taken.
void convolve(const Launch& launch, ConvolutionPass pass, const ConvolutionGeometry& geometry,
              const Tensor& x, const Tensor& weight, const Tensor& y);

// The forward pass and its epilogue in one kernel. Returns false, having enqueued nothing, where
// cuDNN has no fast one or its workspace does not fit.
bool convolve_and_finish(const Launch& launch, const ConvolutionGeometry& geometry, const Tensor& x,
                         const Tensor& weight, const kernels::Epilogue& epilogue, const Tensor& y);

}  // namespace heddle::runtime
