// The descriptors and arrays of a batch norm or a pooling, for the transcript and the scenarios.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "tests/sim/libraries/backend_graph.hpp"

inline cudnnTensorDescriptor_t tensor_of(const Numbers& sizes, cudnnDataType_t type,
                                         bool channels_last = false) {
  const Numbers strides = strides_of(sizes, channels_last);
  cudnnTensorDescriptor_t descriptor = nullptr;
  cudnnCreateTensorDescriptor(&descriptor);
  cudnnSetTensorNdDescriptor(descriptor, type, static_cast<int>(sizes.size()),
                             std::vector<int>(sizes.begin(), sizes.end()).data(),
                             std::vector<int>(strides.begin(), strides.end()).data());
  return descriptor;
}

struct LayerShape {
  Numbers sizes = {3, 8, 5, 4};
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  bool channels_last = false;

  size_t count() const { return sizes[0] * strides_of(sizes, false)[0]; }
  cudnnTensorDescriptor_t tensor() const { return tensor_of(sizes, type, channels_last); }
};

// Alpha or beta, in the type that cuDNN reads for such a tensor.
struct Factor {
  const void* as(cudnnDataType_t type) const {
    return type == CUDNN_DATA_DOUBLE ? static_cast<const void*>(&wide) : &narrow;
  }
  float narrow;
  double wide = narrow;
};

struct BatchNorm {
  BatchNorm(cudnnHandle_t given, const LayerShape& layer, int mode_number, int fused = 0)
      : handle(given),
        shape(layer),
        mode(static_cast<cudnnBatchNormMode_t>(mode_number)),
        operations(static_cast<cudnnBatchNormOps_t>(fused)) {
    cudnnCreateTensorDescriptor(&per_channel);
    cudnnDeriveBNTensorDescriptor(per_channel, x_layout, mode);
    if (fused != 0) {
      cudnnCreateActivationDescriptor(&activation);
      cudnnSetActivationDescriptor(activation, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0);
    }
    const auto type = shape.type == CUDNN_DATA_DOUBLE ? CUDA_R_64F : CUDA_R_32F;
    for (void** array : {&x, &y, &z, &dx, &dy, &dz}) {
      *array = add(buffer_type(shape.type));
    }
    for (void** array :
         {&scale, &bias, &mean, &variance, &saved_mean, &saved_inverse, &dscale, &dbias}) {
      *array = add(type);
    }
    buffers.at(variance)->fill([](size_t index) { return 1 + index % 3; });
  }

  void* add(cudaDataType type) {
    auto buffer = std::make_unique<Buffer>(type, shape.count(), buffers.size() + 1);
    void* pointer = *buffer;
    buffers[pointer] = std::move(buffer);
    return pointer;
  }
  std::string digest(std::initializer_list<void*> arrays) const {
    std::string text;
    for (void* array : arrays) text += array == nullptr ? " -" : buffers.at(array)->digest();
    return text;
  }

  // Asks for the sizes of the Ex forms' spaces, and allocates them.
  int make_room() {
    size_t backward = 0;
    const int statuses[] = {cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
                                handle, mode, operations, x_layout, z_layout, y_layout, per_channel,
                                activation, &workspace_bytes),
                            cudnnGetBatchNormalizationBackwardExWorkspaceSize(
                                handle, mode, operations, x_layout, y_layout, y_layout, z_layout,
                                x_layout, per_channel, activation, &backward),
                            cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
                                handle, mode, operations, activation, x_layout, &reserve_bytes)};
    workspace_bytes = std::max(workspace_bytes, backward);
    if (workspace_bytes > 0) workspace = room.emplace(CUDA_R_8U, workspace_bytes, 1);
    if (reserve_bytes > 0) reserve = kept.emplace(CUDA_R_8U, reserve_bytes, 1);
    return *std::max_element(statuses, statuses + 3);
  }

  int infer() const {
    return cudnnBatchNormalizationForwardInference(
        handle, mode, alpha.as(shape.type), beta.as(shape.type), x_layout, x, y_layout, y,
        per_channel, scale, bias, mean, variance, epsilon);
  }
  int train() const {
    return cudnnBatchNormalizationForwardTraining(
        handle, mode, alpha.as(shape.type), beta.as(shape.type), x_layout, x, y_layout, y,
        per_channel, scale, bias, momentum, mean, variance, epsilon, saved_mean, saved_inverse);
  }
  int train_ex() const {
    return cudnnBatchNormalizationForwardTrainingEx(
        handle, mode, operations, alpha.as(shape.type), beta.as(shape.type), x_layout, x, z_layout,
        z, y_layout, y, per_channel, scale, bias, momentum, mean, variance, epsilon, saved_mean,
        saved_inverse, activation, workspace, workspace_bytes, reserve, reserve_bytes);
  }
  int backward() const {
    return cudnnBatchNormalizationBackward(
        handle, mode, alpha.as(shape.type), beta.as(shape.type), parameter_alpha.as(shape.type),
        parameter_beta.as(shape.type), x_layout, x, y_layout, dy, x_layout, dx, per_channel, scale,
        dscale, dbias, epsilon, saved_mean, saved_inverse);
  }
  int backward_ex() const {
    return cudnnBatchNormalizationBackwardEx(
        handle, mode, operations, alpha.as(shape.type), beta.as(shape.type),
        parameter_alpha.as(shape.type), parameter_beta.as(shape.type), x_layout, x, y_layout, y,
        y_layout, dy, z_layout, dz, x_layout, dx, per_channel, scale, bias, dscale, dbias, epsilon,
        saved_mean, saved_inverse, activation, workspace, workspace_bytes, reserve, reserve_bytes);
  }

  cudnnHandle_t handle;
  LayerShape shape;
  cudnnBatchNormMode_t mode;
  cudnnBatchNormOps_t operations;
  cudnnTensorDescriptor_t x_layout = shape.tensor();
  cudnnTensorDescriptor_t y_layout = x_layout;
  cudnnTensorDescriptor_t z_layout = x_layout;
  cudnnTensorDescriptor_t per_channel = nullptr;
  cudnnActivationDescriptor_t activation = nullptr;
  Factor alpha{1}, beta{0}, parameter_alpha{1}, parameter_beta{0};
  double epsilon = 1e-3;
  double momentum = 0.25;
  std::map<void*, std::unique_ptr<Buffer>> buffers;
  void *x{}, *y{}, *z{}, *dx{}, *dy{}, *dz{};
  void *scale{}, *bias{}, *mean{}, *variance{}, *saved_mean{}, *saved_inverse{}, *dscale{},
      *dbias{};
  std::optional<Buffer> room, kept;
  void *workspace{}, *reserve{};
  size_t workspace_bytes = 0;
  size_t reserve_bytes = 0;
};

struct PoolingShape {
  int mode = CUDNN_POOLING_MAX;
  std::vector<int> window = {3, 2};
  std::vector<int> padding = {1, 0};
  std::vector<int> stride = {2, 1};
  cudnnNanPropagation_t propagation = CUDNN_PROPAGATE_NAN;
};

struct Pooling {
  Pooling(cudnnHandle_t given, const LayerShape& layer, const PoolingShape& sliding)
      : handle(given), shape(layer) {
    cudnnCreatePoolingDescriptor(&pooling);
    status = cudnnSetPoolingNdDescriptor(
        pooling, static_cast<cudnnPoolingMode_t>(sliding.mode), sliding.propagation,
        static_cast<int>(sliding.window.size()), sliding.window.data(), sliding.padding.data(),
        sliding.stride.data());
    std::vector<int> sizes(shape.sizes.size(), 1);
    if (status == 0)
      status = cudnnGetPoolingNdForwardOutputDim(pooling, x_layout, static_cast<int>(sizes.size()),
                                                 sizes.data());
    output.assign(sizes.begin(), sizes.end());
    y_layout = tensor_of(output, shape.type, shape.channels_last);
  }

  int forward() const {
    return cudnnPoolingForward(handle, pooling, alpha.as(shape.type), x_layout, x,
                               beta.as(shape.type), y_layout, y);
  }
  int backward() const {
    return cudnnPoolingBackward(handle, pooling, alpha.as(shape.type), y_layout, y, y_layout, dy,
                                x_layout, x, beta.as(shape.type), x_layout, dx);
  }

  cudnnHandle_t handle;
  LayerShape shape;
  cudnnPoolingDescriptor_t pooling = nullptr;
  int status = 0;
  Numbers output;
  cudnnTensorDescriptor_t x_layout = shape.tensor();
  cudnnTensorDescriptor_t y_layout = nullptr;
  Factor alpha{1}, beta{0};
  Buffer x{buffer_type(shape.type), shape.count(), 1};
  Buffer dx{buffer_type(shape.type), shape.count(), 2};
  Buffer y{buffer_type(shape.type), 4 * shape.count(), 3};
  Buffer dy{buffer_type(shape.type), 4 * shape.count(), 4};
};
