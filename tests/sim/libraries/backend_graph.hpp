// Builds and runs graphs of cuDNN's backend API as cudnn-frontend does, for the transcript and the
// scenarios.
#pragma once

#include <cudnn.h>

#include <map>

#include "tests/sim/libraries/buffer.hpp"

using Numbers = std::vector<int64_t>;

inline cudaDataType buffer_type(cudnnDataType_t type) {
  if (type == CUDNN_DATA_DOUBLE) return CUDA_R_64F;
  if (type == CUDNN_DATA_HALF) return CUDA_R_16F;
  return type == CUDNN_DATA_BFLOAT16 ? CUDA_R_16BF : CUDA_R_32F;
}

inline Numbers strides_of(const Numbers& sizes, bool channels_last) {
  Numbers strides(sizes.size(), 1);
  int64_t stride = channels_last ? sizes[1] : 1;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (channels_last && axis == 1) continue;
    strides[axis] = stride;
    stride *= sizes[axis];
  }
  return strides;
}

// A descriptor. `status` is the first failure in making it.
struct Node {
  explicit Node(cudnnBackendDescriptorType_t type) {
    note(cudnnBackendCreateDescriptor(type, &self));
  }

  Node& note(int result) {
    if (status == 0) status = result;
    return *this;
  }
  template <typename T>
  Node& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return note(cudnnBackendSetAttribute(self, name, type, 1, &value));
  }
  template <typename T>
  Node& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
            const std::vector<T>& values) {
    return note(cudnnBackendSetAttribute(self, name, type, values.size(), values.data()));
  }
  Node& set(cudnnBackendAttributeName_t name, const Node& other) {
    return note(other.status).set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.self);
  }
  Node& finalize() { return note(cudnnBackendFinalize(self)); }
  int64_t number(cudnnBackendAttributeName_t name) const {
    int64_t value = -1;
    cudnnBackendGetAttribute(self, name, CUDNN_TYPE_INT64, 1, nullptr, &value);
    return value;
  }

  cudnnBackendDescriptor_t self = nullptr;
  int status = 0;
};

struct ConvolutionShape {
  Numbers x = {2, 8, 6, 5};
  Numbers w = {16, 8, 3, 3};
  Numbers y = {2, 16, 6, 5};
  Numbers padding = {1, 1};
  Numbers stride = {1, 1};
  Numbers dilation = {1, 1};
  Numbers padding_after;  // Empty if it is as before the image.
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  double alpha = 1;
  double beta = 0;
};

struct BackendGraph {
  explicit BackendGraph(cudnnHandle_t given, cudnnDataType_t stored = CUDNN_DATA_FLOAT,
                        bool is_channels_last = false)
      : handle(given), type(stored), channels_last(is_channels_last) {}

  // A tensor with a capital letter is virtual. Each other one gets a buffer.
  Node tensor(char id, const Numbers& sizes) {
    const bool is_virtual = id < 'a';
    const Numbers strides = strides_of(sizes, channels_last);
    if (!is_virtual && buffers.count(id) == 0) {
      pointers[id] =
          buffers.try_emplace(id, buffer_type(type), sizes[0] * strides[0], id % 16).first->second;
    }
    return Node(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             is_virtual ? compute : types.emplace(id, type).first->second)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, sizes)
        .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, int64_t{id})
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, alignment)
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
        .finalize();
  }

  // `pass` is 0 for the forward one, 1 for the data's gradient and 2 for the filter's. `ids` are
  // those of x, w and y.
  void convolve(int pass, const ConvolutionShape& shape, const char* ids = "xwy") {
    const Node sliding =
        Node(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, compute)
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, shape.mode)
            .set<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
                          shape.stride.size())
            .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, shape.padding)
            .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64,
                 shape.padding_after.empty() ? shape.padding : shape.padding_after)
            .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, shape.dilation)
            .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, shape.stride)
            .finalize();
    constexpr cudnnBackendDescriptorType_t kTypes[] = {
        CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR};
    // Each pass has six attributes, in the same order.
    const auto name = [pass](int index) {
      return static_cast<cudnnBackendAttributeName_t>(
          CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA + 6 * pass + index);
    };
    Node operation(kTypes[pass]);
    set_factor(operation, name(0), shape.alpha);
    set_factor(operation, name(1), shape.beta);
    operations.push_back(operation.set(name(2), sliding)
                             .set(name(3), tensor(ids[1], shape.w))
                             .set(name(4), tensor(ids[0], shape.x))
                             .set(name(5), tensor(ids[2], shape.y))
                             .finalize());
  }

  Node function(cudnnPointwiseMode_t mode) const {
    return Node(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
        .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, compute);
  }

  // y = function(alpha1 * x, alpha2 * b)
  void apply(Node function, const Node& x, const Node* b, const Node& y, double alpha1 = 1,
             double alpha2 = 1) {
    Node operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function.finalize())
        .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y);
    if (b != nullptr) operation.set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, *b);
    set_factor(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, alpha1);
    set_factor(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, alpha2);
    operations.push_back(operation.finalize());
  }

  // y = relu(convolution(x, w) + z_scale * z + b), as PyTorch builds it.
  void fuse(const ConvolutionShape& shape, double z_scale) {
    Numbers channels(shape.y.size(), 1);
    channels[1] = shape.y[1];
    const Node z = tensor('z', shape.y);
    const Node bias = tensor('b', channels);
    convolve(0, shape, "xwC");
    apply(function(CUDNN_POINTWISE_ADD), tensor('C', shape.y), &z, tensor('A', shape.y), 1,
          z_scale);
    apply(function(CUDNN_POINTWISE_ADD), tensor('A', shape.y), &bias, tensor('B', shape.y));
    apply(function(CUDNN_POINTWISE_RELU_FWD), tensor('B', shape.y), nullptr, tensor('y', shape.y));
  }

  Node graph() const {
    Node result(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    std::vector<cudnnBackendDescriptor_t> list;
    for (const Node& operation : operations) {
      result.note(operation.status);
      list.push_back(operation.self);
    }
    if (result.status != 0) return result;
    return result.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, list)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .finalize();
  }

  // The plans of the first `wanted` configurations that work, of those that the heuristics offer.
  std::vector<Node> plans(const Node& graph, size_t wanted = 1) const {
    std::vector<Node> result;
    for (const auto mode : {CUDNN_HEUR_MODE_INSTANT, CUDNN_HEUR_MODE_FALLBACK}) {
      const Node heuristics = Node(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                  .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                  .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                                  .finalize();
      int64_t count = 0;
      cudnnBackendGetAttribute(heuristics.self, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                               CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr);
      std::vector<cudnnBackendDescriptor_t> configurations(count);
      for (auto& place : configurations) place = Node(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).self;
      cudnnBackendGetAttribute(heuristics.self, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                               CUDNN_TYPE_BACKEND_DESCRIPTOR, count, &count, configurations.data());
      for (int64_t index = 0; index < count; ++index) {
        const Node plan = Node(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                              .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
                              .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
                                   CUDNN_TYPE_BACKEND_DESCRIPTOR, configurations[index])
                              .finalize();
        if (plan.status == 0) result.push_back(plan);
        if (result.size() == wanted) return result;
      }
    }
    return result;
  }

  Node pack(void* workspace) const {
    Numbers ids;
    std::vector<void*> addresses;
    for (const auto& [id, pointer] : pointers) {
      ids.push_back(id);
      addresses.push_back(pointer);
    }
    return Node(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
        .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
        .finalize();
  }

  // Runs the plan with a workspace of its own.
  int run(const Node& plan) {
    const int64_t bytes = plan.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    void* workspace = nullptr;
    if (bytes > 0) cudaMalloc(&workspace, bytes);
    const int status = cudnnBackendExecute(handle, plan.self, pack(workspace).self);
    cudaDeviceSynchronize();
    cudaFree(workspace);
    return status;
  }

  void set_factor(Node& operation, cudnnBackendAttributeName_t name, double value) const {
    if (compute == CUDNN_DATA_DOUBLE) {
      operation.set(name, CUDNN_TYPE_DOUBLE, value);
    } else {
      operation.set(name, CUDNN_TYPE_FLOAT, static_cast<float>(value));
    }
  }

  cudnnHandle_t handle;
  cudnnDataType_t type;
  bool channels_last;
  cudnnDataType_t compute = type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT;
  int64_t alignment = 16;
  std::map<char, cudnnDataType_t> types;  // Of the tensors that are not virtual.
  std::map<char, Buffer> buffers;
  std::map<char, void*> pointers;
  std::vector<Node> operations;
};
