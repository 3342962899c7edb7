// What a cached graph needs to rewrite its operators for inference: which of them can run as one,
// and which can take their images with the channels last.
#pragma once

#include <optional>

#include "runtime/array/operator.hpp"
#include "runtime/operators/cudnn_convolution.hpp"

namespace heddle::runtime {

// The steps that one operator can do at once, in this order. Each takes the inputs that it names,
// after the data.
struct Fusion {
  struct Normalization {
    float epsilon;
    bool fixed_gamma;
  };

  std::optional<ConvolutionGeometry> convolution;  // The weight.
  bool adds_bias = false;                          // The bias.
  std::optional<Normalization> normalization;      // Gamma, beta, the mean and the variance.
  bool adds = false;                               // An array of the result's shape.
  bool rectifies = false;
  int channel_axis = 1;

  // Takes on the steps of `next`, if they all come later.
  bool append(const Fusion& next);
};

class Rewritable : public Operator {
 public:
  using Operator::Operator;

  // What it does outside training, if that is a fusion.
  virtual std::optional<Fusion> as_fusion(const Types& /*inputs*/) const { return std::nullopt; }
  // The operator that does the same when its result, and each input of four axes, is NHWC instead
  // of NCHW. Null if there is none.
  virtual OperatorPtr for_channels_last(const Types& /*inputs*/) const { return nullptr; }
};

// These operators serve planned graphs only: they check nothing, and have no gradient.
OperatorPtr make_fused(const Fusion& fusion, const Type& result);

// Takes the parameters of a fusion that convolves, and gives an NHWC weight and a bias that do the
// work of them all.
OperatorPtr make_folding(const Fusion& fusion);

}  // namespace heddle::runtime
