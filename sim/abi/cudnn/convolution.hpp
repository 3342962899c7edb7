// One pass of a convolution (forward, or either gradient), checked against a call's descriptors.
// Both running it and searching for its algorithm start from here.
#pragma once

#include "sim/abi/cudnn/front.hpp"
#include "sim/libraries/algorithms.hpp"

namespace heddle::sim::cudnn {

// The layouts are copies, since the program may change its descriptors while a search blocks.
struct DescribedPass {
  Problem problem;
  Layout first;  // The two inputs, in the order of the call's arguments.
  Layout second;
  Layout result;
  cudnnMathType_t math_type;

  // These fail the call if there is no such algorithm, or it does not apply.
  const Algorithm& algorithm_numbered(int number) const;
  uint64_t workspace_of(int algorithm) const;
  // The pass on these arrays, with an alpha of one and a beta of zero.
  Operation operation(const void* first_data, const void* second_data, void* result_data) const;
};

// The types of the descriptors say which pass it is.
DescribedPass describe(cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                       cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y);
DescribedPass describe(cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t dy,
                       cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t dx);
DescribedPass describe(cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t dy,
                       cudnnConvolutionDescriptor_t convolution, cudnnFilterDescriptor_t dw);

}  // namespace heddle::sim::cudnn

// Applies DEFINE(name, short name, first, second, result) to each pass. The last three are the
// kinds of its descriptors.
#define HEDDLE_EACH_PASS(DEFINE)                        \
  DEFINE(Forward, Fwd, Tensor, Filter, Tensor)          \
  DEFINE(BackwardData, BwdData, Filter, Tensor, Tensor) \
  DEFINE(BackwardFilter, BwdFilter, Tensor, Tensor, Filter)
