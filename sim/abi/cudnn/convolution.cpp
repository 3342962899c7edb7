// Running a convolution and its gradients.
#include "sim/abi/cudnn/convolution.hpp"
#include "sim/libraries/misuse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace heddle::sim::cudnn {
namespace {

Problem problem_of(Pass pass, const Layout& x, const Layout& w, const ConvolutionSettings& settings,
                   const Layout& y) {
  const Sliding& sliding = settings.sliding;
  require(x.rank == 4 && w.rank == 4 && y.rank == 4, "a tensor does not have four dimensions");
  require(x.type == w.type && x.type == y.type, "the tensors differ in their types", kNotSupported);
  require(
      x.view.sizes[1] == w.view.sizes[1] * sliding.groups && w.view.sizes[0] % sliding.groups == 0,
      "the channels of the input and the filter do not match the groups");
  require(y.view.sizes == sliding.output_sizes(x.view.sizes, w.view.sizes),
          "the output's sizes do not follow from those of the input and the filter");
  require(can_compute_in(settings.compute_type, x.view.element),
          "the type of the arithmetic does not suit the tensors'", kNotSupported);
  return {pass,
          {x.view.sizes, w.view.sizes, y.view.sizes, sliding},
          x.view.element,
          !x.view.is_packed() && x.view.strides[1] == 1,
          settings.math_type != CUDNN_FMA_MATH};
}

// The part of the workspace that the algorithm touches, which is only as much as it needs.
device::Box checked_workspace(const DescribedPass& pass, int algorithm, void* workspace,
                              size_t bytes) {
  const uint64_t needed = pass.workspace_of(algorithm);
  const uint64_t given = workspace == nullptr ? 0 : bytes;
  if (given >= needed) return device::Box::of(workspace, needed);
  const Shortage shortage = on_shortage(pass.algorithm_numbered(algorithm), pass.problem);
  if (shortage == Shortage::kDepends && !was_workspace_queried(pass.problem, algorithm)) {
    refuse(Cause::kLibraryWorkspaceUnknown,
           fmt::format("whether cuDNN's algorithm {} runs with a workspace of {} bytes", algorithm,
                       given));
  }
  require(shortage == Shortage::kRuns, "the workspace is smaller than the algorithm needs");
  return {};
}

}  // namespace

bool can_compute_in(cudnnDataType_t arithmetic, Element element) {
  return arithmetic == (element == Element::kDouble ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT) ||
         (arithmetic == CUDNN_DATA_HALF && element == Element::kHalf);
}

DescribedPass describe(cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                       cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y) {
  const ConvolutionSettings& settings = described(convolution);
  return {problem_of(Pass::kForward, described(x), described(w), settings, described(y)),
          described(x), described(w), described(y), settings.math_type};
}

DescribedPass describe(cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t dy,
                       cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t dx) {
  const ConvolutionSettings& settings = described(convolution);
  return {problem_of(Pass::kDataGradient, described(dx), described(w), settings, described(dy)),
          described(w), described(dy), described(dx), settings.math_type};
}

DescribedPass describe(cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t dy,
                       cudnnConvolutionDescriptor_t convolution, cudnnFilterDescriptor_t dw) {
  const ConvolutionSettings& settings = described(convolution);
  return {problem_of(Pass::kFilterGradient, described(x), described(dw), settings, described(dy)),
          described(x), described(dy), described(dw), settings.math_type};
}

const Algorithm& DescribedPass::algorithm_numbered(int number) const {
  const std::span<const Algorithm> all = algorithms_of(problem.pass);
  const auto found = std::ranges::find(all, number, &Algorithm::number);
  require(found != all.end(), "there is no such algorithm", kNotSupported);
  return *found;
}

uint64_t DescribedPass::workspace_of(int algorithm) const {
  const std::optional<uint64_t> bytes = algorithm_numbered(algorithm).workspace(problem);
  require(bytes.has_value(), "the algorithm does not apply to this convolution", kNotSupported);
  return *bytes;
}

Operation DescribedPass::operation(const void* first_data, const void* second_data,
                                   void* result_data) const {
  return {{first.at(first_data), second.at(second_data)},
          result.at(result_data),
          Arithmetic([problem = problem](auto inputs, auto sums) {
            convolve(problem.pass, problem.convolution, inputs[0], inputs[1], sums);
          })};
}

}  // namespace heddle::sim::cudnn

#define HEDDLE_CONVOLUTION(Name, Short, First, Second, Result)                             \
  HEDDLE_EXPORT cudnnStatus_t cudnnConvolution##Name(                                      \
      cudnnHandle_t handle, const void* alpha, cudnn##First##Descriptor_t first,           \
      const void* first_data, cudnn##Second##Descriptor_t second, const void* second_data, \
      cudnnConvolutionDescriptor_t convolution, cudnnConvolution##Short##Algo_t algorithm, \
      void* workspace, size_t bytes, const void* beta, cudnn##Result##Descriptor_t result, \
      void* result_data) {                                                                 \
    return call("cudnnConvolution" #Name, handle, [&](Context& self) {                     \
      const DescribedPass pass = describe(first, second, convolution, result);             \
      Operation operation = pass.operation(first_data, second_data, result_data);          \
      check_not_in_place(operation.output, {operation.inputs[0], operation.inputs[1]});    \
      operation.alpha = pass.result.factor(alpha);                                         \
      operation.beta = pass.result.factor(beta);                                           \
      operation.workspace = checked_workspace(pass, algorithm, workspace, bytes);          \
      enqueue(self.stream(), std::move(operation));                                        \
    });                                                                                    \
  }

HEDDLE_EACH_PASS(HEDDLE_CONVOLUTION)

// y = activation(alpha1 * convolution(x, w) + alpha2 * z + bias), where z may be y.
HEDDLE_EXPORT cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void* alpha1, cudnnTensorDescriptor_t x_layout, const void* x,
    cudnnFilterDescriptor_t w_layout, const void* w, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm, void* workspace, size_t bytes, const void* alpha2,
    cudnnTensorDescriptor_t z_layout, const void* z, cudnnTensorDescriptor_t bias_layout,
    const void* bias, cudnnActivationDescriptor_t descriptor, cudnnTensorDescriptor_t y_layout,
    void* y) {
  return call("cudnnConvolutionBiasActivationForward", handle, [&](Context& self) {
    const DescribedPass pass = describe(x_layout, w_layout, convolution, y_layout);
    const Extents& sizes = pass.result.view.sizes;
    const Activation activation = described(descriptor);
    const bool rectifies = activation.mode == CUDNN_ACTIVATION_RELU;
    require(rectifies || activation.mode == CUDNN_ACTIVATION_IDENTITY,
            "the activation is neither ReLU nor the identity", kNotSupported);
    require(described(bias_layout).view.sizes == Extents{1, sizes[1], 1, 1},
            "the bias does not have one element for each channel");
    require(described(z_layout).view.sizes == sizes, "z and y differ in their sizes");

    Operation operation = pass.operation(x, w, y);
    operation.workspace = checked_workspace(pass, algorithm, workspace, bytes);
    const double scale = pass.result.factor(alpha1).value;
    const double z_scale = pass.result.factor(alpha2).value;
    operation.inputs.push_back(described(bias_layout).at(bias));
    const View addend = described(z_layout).at(z);
    if (z_scale != 0) operation.inputs.push_back(addend);
    const bool keeps_nan = activation.propagation == CUDNN_PROPAGATE_NAN;
    operation.arithmetic = Arithmetic([=, convolution = pass.problem.convolution]<typename T>(
                                          Inputs<T> inputs, std::span<T> sums) {
      convolve(Pass::kForward, convolution, inputs[0], inputs[1], sums);
      const size_t pixels = convolution.output[2] * convolution.output[3];
      for (size_t plane = 0; plane * pixels < sums.size(); ++plane) {
        const T shift = inputs[2][plane % inputs[2].size()];
        for (size_t index = plane * pixels; index < (plane + 1) * pixels; ++index) {
          const T sum =
              scale * sums[index] + shift + (z_scale == 0 ? 0 : z_scale * inputs[3][index]);
          sums[index] = !rectifies || sum > 0 || (keeps_nan && std::isnan(sum)) ? sum : 0;
        }
      }
    });
    enqueue(self.stream(), std::move(operation));
  });
}
