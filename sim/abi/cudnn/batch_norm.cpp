// Batch normalisation. The Ex forms can add a tensor and apply ReLU in the same pass.
#include "sim/libraries/batch_norm.hpp"

#include "sim/abi/cudnn/front.hpp"

namespace heddle::sim::cudnn {
namespace {

struct Array {
  cudnnTensorDescriptor_t layout;
  const void* data;
};

struct Space {
  void* data = nullptr;
  size_t bytes = 0;
};

// What the Ex forms add.
struct Fusion {
  cudnnBatchNormOps_t operations = CUDNN_BATCHNORM_OPS_BN;
  cudnnActivationDescriptor_t activation = nullptr;
  Space workspace;
  Space reserve;

  bool rectifies() const { return operations != CUDNN_BATCHNORM_OPS_BN; }
  bool adds() const { return operations == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION; }
};

// The descriptors that every call has, checked against each other.
class NormCall {
 public:
  NormCall(cudnnBatchNormMode_t mode, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t parameters)
      : mode_(mode), x_(described(x)), parameters_(described(parameters)) {
    const Layout derived = parameters_of(x_, mode);
    require(x_.rank >= 4, "the input has fewer than four dimensions");
    require(parameters_.type == derived.type && parameters_.rank == x_.rank &&
                parameters_.view.sizes == derived.view.sizes,
            "the parameters' descriptor does not follow from the input's");
  }

  View like_input(Array array) const {
    const Layout& layout = described(array.layout);
    require(layout.view.sizes == x_.view.sizes, "the tensors differ in their sizes");
    require(layout.type == x_.type, "the tensors differ in their types");
    return layout.at(array.data);
  }
  View parameter(const void* data) const { return parameters_.at(data); }
  View optional_parameter(const void* data) const {
    return data == nullptr ? View::none() : parameter(data);
  }
  Blended blended(const View& view, const void* alpha, const void* beta) const {
    return {view, x_.factor(alpha).value, x_.factor(beta).value};
  }

  BatchNorm norm(const void* x, const void* scale, double epsilon, const void* saved_mean,
                 const void* saved_inverse, const Fusion& fusion) const;

 private:
  cudnnBatchNormMode_t mode_;
  Layout x_;
  Layout parameters_;
};

// The kernels that can fuse are also the only ones that use a workspace.
bool has_fusing_kernels(cudnnBatchNormMode_t mode, const Layout& x) {
  return mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT && x.type != CUDNN_DATA_DOUBLE &&
         x.view.strides[1] == 1;
}

// Fails the call if cuDNN has no kernel for it.
void check_fusion(cudnnBatchNormMode_t mode, const Fusion& fusion, const Layout& x) {
  require(static_cast<unsigned>(fusion.operations) <= CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION,
          "there are no such operations");
  if (!fusion.rectifies()) return;
  require(described(fusion.activation).mode == CUDNN_ACTIVATION_RELU &&
              has_fusing_kernels(mode, x) && (!fusion.adds() || x.view.sizes[1] % 4 == 0),
          "cuDNN fuses only ReLU, in persistent mode with the channels last", kNotSupported);
}

// The sizes are the least that could serve. cuDNN's depend on the GPU.
size_t workspace_bytes(cudnnBatchNormMode_t mode, const Fusion& fusion, const Layout& x) {
  if (mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT) check_fusion(mode, fusion, x);
  return has_fusing_kernels(mode, x) ? 2 * x.view.sizes[1] * sizeof(float) : 0;
}

size_t reserve_bytes(cudnnBatchNormMode_t mode, const Fusion& fusion, const Layout& x) {
  return fusion.adds() && has_fusing_kernels(mode, x) ? (x.view.count() + 7) / 8 : 0;
}

BatchNorm NormCall::norm(const void* x, const void* scale, double epsilon, const void* saved_mean,
                         const void* saved_inverse, const Fusion& fusion) const {
  require(epsilon >= 0, "epsilon is negative");
  require((saved_mean == nullptr) == (saved_inverse == nullptr),
          "only one of the saved statistics is given");
  check_fusion(mode_, fusion, x_);
  const size_t reserve = reserve_bytes(mode_, fusion, x_);
  size_t workspace = workspace_bytes(mode_, fusion, x_);
  if (fusion.rectifies()) {
    // cuDNN does not look at the sizes of these spaces, and overruns one that is too small.
    require(fusion.workspace.data != nullptr && saved_mean != nullptr &&
                (reserve == 0 || fusion.reserve.data != nullptr),
            "a fused call needs its workspace, its reserve space and the saved statistics",
            kNotSupported);
  } else if (fusion.workspace.data == nullptr || fusion.workspace.bytes == 0) {
    workspace = 0;
  }
  return {x_.at(x),
          parameter(scale),
          epsilon,
          optional_parameter(saved_mean),
          optional_parameter(saved_inverse),
          fusion.rectifies(),
          View::bytes(fusion.reserve.data, reserve),
          View::bytes(fusion.workspace.data, workspace)};
}

}  // namespace

Layout parameters_of(const Layout& x, cudnnBatchNormMode_t mode) {
  require(static_cast<unsigned>(mode) <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT,
          "there is no such mode");
  Extents sizes = x.view.sizes;
  sizes[0] = 1;
  if (mode != CUDNN_BATCHNORM_PER_ACTIVATION) std::fill(sizes.begin() + 2, sizes.end(), 1);
  const cudnnDataType_t type = x.type == CUDNN_DATA_DOUBLE ? x.type : CUDNN_DATA_FLOAT;
  return {type, x.rank, CUDNN_TENSOR_NCHW, {0, element_of(type), sizes, packed_strides(sizes)}};
}

}  // namespace heddle::sim::cudnn

HEDDLE_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    cudnnTensorDescriptor_t x_layout, const void* x, cudnnTensorDescriptor_t y_layout, void* y,
    cudnnTensorDescriptor_t parameters, const void* scale, const void* bias, const void* mean,
    const void* variance, double epsilon) {
  return call("cudnnBatchNormalizationForwardInference", handle, [&](Context& self) {
    const NormCall as(mode, x_layout, parameters);
    const BatchNormForward pass = {as.blended(as.like_input({y_layout, y}), alpha, beta),
                                   as.parameter(bias), as.parameter(mean), as.parameter(variance)};
    enqueue(self.stream(), task_of(as.norm(x, scale, epsilon, nullptr, nullptr, {}), pass));
  });
}

namespace {

void train(Context& self, cudnnBatchNormMode_t mode, const void* alpha, const void* beta, Array x,
           Array z, Array y, Array scale, const void* bias, double momentum, void* running_mean,
           void* running_variance, double epsilon, void* saved_mean, void* saved_inverse,
           const Fusion& fusion) {
  const NormCall as(mode, x.layout, scale.layout);
  const BatchNorm norm = as.norm(x.data, scale.data, epsilon, saved_mean, saved_inverse, fusion);

  const BatchNormForward pass = {as.blended(as.like_input(y), alpha, beta),
                                 as.parameter(bias),
                                 as.optional_parameter(running_mean),
                                 as.optional_parameter(running_variance),
                                 true,
                                 momentum,
                                 fusion.adds() ? as.like_input(z) : View::none()};
  enqueue(self.stream(), task_of(norm, pass));
}

void differentiate(Context& self, cudnnBatchNormMode_t mode,
                   const std::array<const void*, 4>& factors, Array x, Array dy, Array dz, Array dx,
                   Array scale, const void* bias, void* dscale, void* dbias, double epsilon,
                   const void* saved_mean, const void* saved_inverse, const Fusion& fusion) {
  const NormCall as(mode, x.layout, scale.layout);
  const BatchNorm norm = as.norm(x.data, scale.data, epsilon, saved_mean, saved_inverse, fusion);
  const auto [alpha, beta, parameter_alpha, parameter_beta] = factors;
  const BatchNormBackward pass = {
      as.like_input(dy),
      as.blended(as.like_input(dx), alpha, beta),
      as.blended(as.parameter(dscale), parameter_alpha, parameter_beta),
      as.blended(as.parameter(dbias), parameter_alpha, parameter_beta),
      fusion.adds() ? as.like_input(dz) : View::none(),
      fusion.rectifies() && !fusion.adds() ? as.parameter(bias) : View::none()};
  enqueue(self.stream(), task_of(norm, pass));
}

}  // namespace

HEDDLE_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    cudnnTensorDescriptor_t x_layout, const void* x, cudnnTensorDescriptor_t y_layout, void* y,
    cudnnTensorDescriptor_t parameters, const void* scale, const void* bias, double momentum,
    void* mean, void* variance, double epsilon, void* saved_mean, void* saved_inverse) {
  return call("cudnnBatchNormalizationForwardTraining", handle, [&](Context& self) {
    train(self, mode, alpha, beta, {x_layout, x}, {}, {y_layout, y}, {parameters, scale}, bias,
          momentum, mean, variance, epsilon, saved_mean, saved_inverse, {});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    const void* alpha, const void* beta, cudnnTensorDescriptor_t x_layout, const void* x,
    cudnnTensorDescriptor_t z_layout, const void* z, cudnnTensorDescriptor_t y_layout, void* y,
    cudnnTensorDescriptor_t parameters, const void* scale, const void* bias, double momentum,
    void* mean, void* variance, double epsilon, void* saved_mean, void* saved_inverse,
    cudnnActivationDescriptor_t activation, void* workspace, size_t workspace_size, void* reserve,
    size_t reserve_size) {
  return call("cudnnBatchNormalizationForwardTrainingEx", handle, [&](Context& self) {
    train(self, mode, alpha, beta, {x_layout, x}, {z_layout, z}, {y_layout, y}, {parameters, scale},
          bias, momentum, mean, variance, epsilon, saved_mean, saved_inverse,
          {operations, activation, {workspace, workspace_size}, {reserve, reserve_size}});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    const void* parameter_alpha, const void* parameter_beta, cudnnTensorDescriptor_t x_layout,
    const void* x, cudnnTensorDescriptor_t dy_layout, const void* dy,
    cudnnTensorDescriptor_t dx_layout, void* dx, cudnnTensorDescriptor_t parameters,
    const void* scale, void* dscale, void* dbias, double epsilon, const void* saved_mean,
    const void* saved_inverse) {
  return call("cudnnBatchNormalizationBackward", handle, [&](Context& self) {
    differentiate(self, mode, {alpha, beta, parameter_alpha, parameter_beta}, {x_layout, x},
                  {dy_layout, dy}, {}, {dx_layout, dx}, {parameters, scale}, nullptr, dscale, dbias,
                  epsilon, saved_mean, saved_inverse, {});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    const void* alpha, const void* beta, const void* parameter_alpha, const void* parameter_beta,
    cudnnTensorDescriptor_t x_layout, const void* x, cudnnTensorDescriptor_t /*y_layout*/,
    const void* /*y*/, cudnnTensorDescriptor_t dy_layout, const void* dy,
    cudnnTensorDescriptor_t dz_layout, void* dz, cudnnTensorDescriptor_t dx_layout, void* dx,
    cudnnTensorDescriptor_t parameters, const void* scale, const void* bias, void* dscale,
    void* dbias, double epsilon, const void* saved_mean, const void* saved_inverse,
    cudnnActivationDescriptor_t activation, void* workspace, size_t workspace_size, void* reserve,
    size_t reserve_size) {
  return call("cudnnBatchNormalizationBackwardEx", handle, [&](Context& self) {
    differentiate(self, mode, {alpha, beta, parameter_alpha, parameter_beta}, {x_layout, x},
                  {dy_layout, dy}, {dz_layout, dz}, {dx_layout, dx}, {parameters, scale}, bias,
                  dscale, dbias, epsilon, saved_mean, saved_inverse,
                  {operations, activation, {workspace, workspace_size}, {reserve, reserve_size}});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t /*z*/, cudnnTensorDescriptor_t /*y*/,
    cudnnTensorDescriptor_t /*parameters*/, cudnnActivationDescriptor_t activation, size_t* bytes) {
  const auto body = [&](Context&) {
    required(bytes) = workspace_bytes(mode, {operations, activation}, described(x));
  };
  return call("cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize", handle, body,
              CallType::kLocal);
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t /*y*/, cudnnTensorDescriptor_t /*dy*/,
    cudnnTensorDescriptor_t /*dz*/, cudnnTensorDescriptor_t /*dx*/,
    cudnnTensorDescriptor_t /*parameters*/, cudnnActivationDescriptor_t activation, size_t* bytes) {
  const auto body = [&](Context&) {
    required(bytes) = workspace_bytes(mode, {operations, activation}, described(x));
  };
  return call("cudnnGetBatchNormalizationBackwardExWorkspaceSize", handle, body, CallType::kLocal);
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t x, size_t* bytes) {
  const auto body = [&](Context&) {
    required(bytes) = reserve_bytes(mode, {operations, activation}, described(x));
  };
  return call("cudnnGetBatchNormalizationTrainingExReserveSpaceSize", handle, body,
              CallType::kLocal);
}
