// Operations on the elements of tensors: sums, copies, activations and a bias's gradient.
#include <algorithm>
#include <cmath>

#include "sim/abi/cudnn/front.hpp"

namespace heddle::sim::cudnn {

View broadcast(View small, const Extents& sizes) {
  require(small.sizes.size() <= sizes.size(), "a tensor has more dimensions than the result");
  small.sizes.resize(sizes.size(), 1);
  small.strides.resize(sizes.size(), 1);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (small.sizes[axis] == sizes[axis]) continue;
    require(small.sizes[axis] == 1, "a tensor cannot be broadcast to the result's sizes");
    small.sizes[axis] = sizes[axis];
    small.strides[axis] = 0;
  }
  return small;
}

}  // namespace heddle::sim::cudnn

namespace {

double activate(const Activation& activation, double x) {
  if (std::isnan(x) && activation.propagation == CUDNN_PROPAGATE_NAN) return x;
  switch (activation.mode) {
    case CUDNN_ACTIVATION_SIGMOID:
      return 1 / (1 + std::exp(-x));
    case CUDNN_ACTIVATION_TANH:
      return std::tanh(x);
    case CUDNN_ACTIVATION_CLIPPED_RELU:
      return std::fmin(std::fmax(x, 0), activation.coefficient);
    case CUDNN_ACTIVATION_ELU:
      return x > 0 ? x : activation.coefficient * std::expm1(x);
    default:
      return std::fmax(x, 0);
  }
}

void map(Context& self, const void* alpha, const View& input, const void* beta,
         const Layout& layout, void* output, Arithmetic arithmetic) {
  require(input.sizes == layout.view.sizes, "the tensors differ in their sizes");
  enqueue(self.stream(), {{input},
                          layout.at(output),
                          std::move(arithmetic),
                          layout.factor(alpha),
                          layout.factor(beta)});
}

}  // namespace

HEDDLE_EXPORT cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* alpha,
                                           cudnnTensorDescriptor_t a_layout, const void* a,
                                           const void* beta, cudnnTensorDescriptor_t c_layout,
                                           void* c) {
  return call("cudnnAddTensor", handle, [&](Context& self) {
    const Layout& target = described(c_layout);
    require(described(a_layout).type == target.type, "the tensors differ in their types");
    map(self, alpha, broadcast(described(a_layout).at(a), target.view.sizes), beta, target, c,
        identity());
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void* alpha,
                                                 cudnnTensorDescriptor_t x_layout, const void* x,
                                                 const void* beta, cudnnTensorDescriptor_t y_layout,
                                                 void* y) {
  return call("cudnnTransformTensor", handle, [&](Context& self) {
    map(self, alpha, described(x_layout).at(x), beta, described(y_layout), y, identity());
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle,
                                                   cudnnActivationDescriptor_t descriptor,
                                                   const void* alpha,
                                                   cudnnTensorDescriptor_t x_layout, const void* x,
                                                   const void* beta,
                                                   cudnnTensorDescriptor_t y_layout, void* y) {
  return call("cudnnActivationForward", handle, [&](Context& self) {
    const Activation activation = described(descriptor);
    require(activation.mode != CUDNN_ACTIVATION_IDENTITY, "the identity is only for fused calls");
    map(self, alpha, described(x_layout).at(x), beta, described(y_layout), y,
        Arithmetic([activation](auto inputs, auto result) {
          std::ranges::transform(inputs[0], result.begin(),
                                 [&](double value) { return activate(activation, value); });
        }));
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha,
                                                         cudnnTensorDescriptor_t dy_layout,
                                                         const void* dy, const void* beta,
                                                         cudnnTensorDescriptor_t db_layout,
                                                         void* db) {
  return call("cudnnConvolutionBackwardBias", handle, [&](Context& self) {
    const View input = described(dy_layout).at(dy);
    const Layout& bias = described(db_layout);
    require(bias.view.sizes[1] == input.sizes[1] && bias.view.count() == input.sizes[1],
            "the bias does not have one element for each channel");
    const auto sum = [pixels = input.count() / input.sizes[0] / input.sizes[1]](auto inputs,
                                                                                auto result) {
      for (size_t index = 0; index < inputs[0].size(); ++index) {
        result[index / pixels % result.size()] += inputs[0][index];
      }
    };
    enqueue(self.stream(),
            {{input}, bias.at(db), Arithmetic(sum), bias.factor(alpha), bias.factor(beta)});
  });
}
