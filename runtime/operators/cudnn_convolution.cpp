#include "runtime/operators/cudnn_convolution.hpp"

#include <cudnn.h>

#include "runtime/array/libraries.hpp"
#include "runtime/array/runtime.hpp"

namespace heddle::runtime {
namespace {

template <typename Struct, auto kCreate, auto kDestroy>
class Descriptor {
 public:
  Descriptor() { check_cudnn(kCreate(&descriptor_), "making a cuDNN descriptor"); }
  ~Descriptor() { kDestroy(descriptor_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  operator Struct*() const { return descriptor_; }

 private:
  Struct* descriptor_ = nullptr;
};

using TensorDescriptor =
    Descriptor<cudnnTensorStruct, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor>;

struct Described {
  Described(const ConvolutionGeometry& geometry, const Shape& x_shape, const Shape& weight_shape,
            const Shape& y_shape, bool tf32) {
    const bool last = geometry.channels_last;
    const auto format = last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
    const auto nchw = [last](const Shape& shape) {
      const auto at = [&](int axis) { return static_cast<int>(shape[axis]); };
      return last ? std::array{at(0), at(3), at(1), at(2)} : std::array{at(0), at(1), at(2), at(3)};
    };
    const auto describe = [&](cudnnTensorDescriptor_t tensor, const Shape& shape) {
      const auto [n, c, h, w] = nchw(shape);
      check_cudnn(cudnnSetTensor4dDescriptor(tensor, format, CUDNN_DATA_FLOAT, n, c, h, w),
                  "cudnnSetTensor4dDescriptor");
    };
    describe(x, x_shape);
    describe(y, y_shape);
    const auto [k, c, h, w] = nchw(weight_shape);
    check_cudnn(cudnnSetFilter4dDescriptor(weight, CUDNN_DATA_FLOAT, format, k, c, h, w),
                "cudnnSetFilter4dDescriptor");
    check_cudnn(cudnnSetConvolution2dDescriptor(
                    convolution, geometry.padding[0], geometry.padding[1], geometry.stride[0],
                    geometry.stride[1], geometry.dilation[0], geometry.dilation[1],
                    CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
                "cudnnSetConvolution2dDescriptor");
    check_cudnn(cudnnSetConvolutionGroupCount(convolution, geometry.groups),
                "cudnnSetConvolutionGroupCount");
    check_cudnn(
        cudnnSetConvolutionMathType(convolution, tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH),
        "cudnnSetConvolutionMathType");
  }

  TensorDescriptor x, y;
  Descriptor<cudnnFilterStruct, cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor> weight;
  Descriptor<cudnnConvolutionStruct, cudnnCreateConvolutionDescriptor,
             cudnnDestroyConvolutionDescriptor>
      convolution;
};

// The functions of the three passes differ only in their types and in the order of the arrays.
template <typename Result, auto kFind, auto kAdvise, auto kWorkspace, auto kRun>
struct PassOf {
  using Id = decltype(Result::algo);

  // `sizes` are the descriptors of the two sources, the convolution and the result.
  template <typename... Sizes>
  static std::vector<Algorithm> rank(cudnnHandle_t handle, const RuntimeOptions& options,
                                     const Sizes&... sizes) {
    std::vector<Algorithm> ranked;
    const auto gather = [&](auto source) {
      std::array<Result, 8> results{};
      int count = 0;
      if (source(handle, sizes..., results.size(), &count, results.data()) != 0) return;
      for (const Result& result : std::span(results).first(count)) {
        size_t bytes = 0;
        if (result.status == 0 && kWorkspace(handle, sizes..., result.algo, &bytes) == 0 &&
            bytes <= options.convolution_workspace) {
          ranked.push_back({result.algo, bytes});
        }
      }
    };
    if (options.autotune) gather(kFind);
    // Timing takes memory for a second copy of all three arrays, which may not be there.
    if (ranked.empty()) gather(kAdvise);
    return ranked;
  }

  template <typename First, typename Second, typename Target>
  static void run(const Launch& launch, const AutotuneRegistry::Key& key, const First& first,
                  const void* first_data, const Second& second, const void* second_data,
                  cudnnConvolutionDescriptor_t convolution, const Target& target,
                  void* target_data) {
    Libraries& libraries = launch.runtime.libraries();
    AutotuneRegistry& registry = libraries.autotune();
    const auto handle = libraries.cudnn(launch);
    auto algorithms = registry.find(key);
    if (!algorithms) {
      const std::lock_guard alone(libraries.device_wide_waits());
      auto ranked =
          rank(handle.context, launch.runtime.options(), first, second, convolution, target);
      if (ranked.empty()) throw DeviceError("cuDNN offers no algorithm for this convolution");
      algorithms = registry.insert(key, ranked);
    }
    const float one = 1;
    const float zero = 0;
    for (const Algorithm& algorithm : *algorithms) {
      try {
        const Scratch::Lease lease(launch.scratch, algorithm.workspace, launch.stream);
        return check_cudnn(kRun(handle.context, &one, first, first_data, second, second_data,
                                convolution, static_cast<Id>(algorithm.id), lease.at(),
                                algorithm.workspace, &zero, target, target_data),
                           "a cuDNN convolution");
      } catch (const OutOfMemory&) {
        if (&algorithm == &algorithms->back()) throw;
      }
    }
  }
};

using ForwardPass = PassOf<cudnnConvolutionFwdAlgoPerf_t, cudnnFindConvolutionForwardAlgorithm,
                           cudnnGetConvolutionForwardAlgorithm_v7,
                           cudnnGetConvolutionForwardWorkspaceSize, cudnnConvolutionForward>;
using DataPass =
    PassOf<cudnnConvolutionBwdDataAlgoPerf_t, cudnnFindConvolutionBackwardDataAlgorithm,
           cudnnGetConvolutionBackwardDataAlgorithm_v7,
           cudnnGetConvolutionBackwardDataWorkspaceSize, cudnnConvolutionBackwardData>;
using WeightPass =
    PassOf<cudnnConvolutionBwdFilterAlgoPerf_t, cudnnFindConvolutionBackwardFilterAlgorithm,
           cudnnGetConvolutionBackwardFilterAlgorithm_v7,
           cudnnGetConvolutionBackwardFilterWorkspaceSize, cudnnConvolutionBackwardFilter>;

}  // namespace

void convolve(const Launch& launch, ConvolutionPass pass, const ConvolutionGeometry& geometry,
              const Tensor& x, const Tensor& weight, const Tensor& y) {
  const Described as(geometry, x.shape, weight.shape, y.shape, launch.runtime.options().allow_tf32);
  AutotuneRegistry::Key key = {static_cast<int64_t>(pass), launch.stream.device(), geometry.groups,
                               geometry.channels_last ? 1 : 0};
  for (const auto& pair : {geometry.stride, geometry.padding, geometry.dilation}) {
    key.insert(key.end(), pair.begin(), pair.end());
  }
  key.insert(key.end(), x.shape.begin(), x.shape.end());
  key.insert(key.end(), weight.shape.begin(), weight.shape.end());

  if (pass == ConvolutionPass::kForward) {
    ForwardPass::run(launch, key, as.x, x.data, as.weight, weight.data, as.convolution, as.y,
                     y.data);
  } else if (pass == ConvolutionPass::kDataGradient) {
    DataPass::run(launch, key, as.weight, weight.data, as.y, y.data, as.convolution, as.x, x.data);
  } else {
    WeightPass::run(launch, key, as.x, x.data, as.y, y.data, as.convolution, as.weight,
                    weight.data);
  }
}

bool convolve_and_finish(const Launch& launch, const ConvolutionGeometry& geometry, const Tensor& x,
                         const Tensor& weight, const kernels::Epilogue& epilogue, const Tensor& y) {
  const RuntimeOptions& options = launch.runtime.options();
  if (!options.allow_tf32 || !geometry.channels_last || geometry.groups != 1 ||
      epilogue.bias == nullptr || epilogue.by.mean != nullptr) {
    return false;
  }
  const Described as(geometry, x.shape, weight.shape, y.shape, true);
  const TensorDescriptor bias;
  check_cudnn(cudnnSetTensor4dDescriptor(bias, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1,
                                         static_cast<int>(y.shape[3]), 1, 1),
              "cudnnSetTensor4dDescriptor");
  const Descriptor<cudnnActivationStruct, cudnnCreateActivationDescriptor,
                   cudnnDestroyActivationDescriptor>
      activation;
  const auto mode = epilogue.rectifies ? CUDNN_ACTIVATION_RELU : CUDNN_ACTIVATION_IDENTITY;
  check_cudnn(cudnnSetActivationDescriptor(activation, mode, CUDNN_PROPAGATE_NAN, 0),
              "cudnnSetActivationDescriptor");

  // The one algorithm that cuDNN fuses with any activation.
  constexpr auto kAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  const auto handle = launch.runtime.libraries().cudnn(launch);
  size_t bytes = 0;
  if (cudnnGetConvolutionForwardWorkspaceSize(handle.context, as.x, as.weight, as.convolution, as.y,
                                              kAlgorithm, &bytes) != CUDNN_STATUS_SUCCESS ||
      bytes > options.convolution_workspace) {
    return false;
  }
  const float one = 1;
  const float share = epilogue.addend != nullptr ? 1 : 0;
  try {
    const Scratch::Lease lease(launch.scratch, bytes, launch.stream);
    const cudnnStatus_t status = cudnnConvolutionBiasActivationForward(
        handle.context, &one, as.x, x.data, as.weight, weight.data, as.convolution, kAlgorithm,
        lease.at(), bytes, &share, as.y, epilogue.addend != nullptr ? epilogue.addend : y.data,
        bias, epilogue.bias, activation, as.y, y.data);
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
    check_cudnn(status, "a fused cuDNN convolution");
    return true;
  } catch (const OutOfMemory&) {
    return false;
  }
}

}  // namespace heddle::runtime
