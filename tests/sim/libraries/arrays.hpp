// Device arrays and cuDNN descriptors for the test programs. Values are small whole numbers, so
// that the order of a sum does not show.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cudnn.h>

#include <array>
#include <type_traits>
#include <vector>

template <typename T = float>
class Array {
 public:
  // With a seed of 0 it gets no values.
  explicit Array(size_t count, int seed = 1) : count_(count) {
    cudaMalloc(reinterpret_cast<void**>(&data_), count * sizeof(T));
    if constexpr (!std::is_pointer_v<T>) fill(seed);
  }
  void fill(int seed) const {
    if (seed == 0) return;
    std::vector<T> values(count_);
    for (size_t index = 0; index < count_; ++index) {
      values[index] = static_cast<float>((index * index * 7 + index * seed + seed) % 11) - 5;
    }
    set(values);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }
  void set(const std::vector<T>& values) const {
    cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  size_t count_;
  T* data_ = nullptr;
};

using Sizes = std::array<int, 4>;

inline size_t count_of(const Sizes& sizes) {
  return size_t{1} * sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

inline cudnnTensorDescriptor_t tensor(const Sizes& sizes,
                                      cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW,
                                      cudnnDataType_t type = CUDNN_DATA_FLOAT) {
  cudnnTensorDescriptor_t descriptor = nullptr;
  cudnnCreateTensorDescriptor(&descriptor);
  cudnnSetTensor4dDescriptor(descriptor, format, type, sizes[0], sizes[1], sizes[2], sizes[3]);
  return descriptor;
}

struct Geometry {
  Sizes input;
  Sizes filter;
  int padding = 0;
  int stride = 1;
  int dilation = 1;
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  cudnnMathType_t math = CUDNN_FMA_MATH;
};

struct Described {
  explicit Described(const Geometry& geometry) : x(tensor(geometry.input, geometry.format)) {
    const auto [k, c, r, s] = geometry.filter;
    cudnnCreateFilterDescriptor(&w);
    cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, geometry.format, k, c, r, s);
    cudnnCreateConvolutionDescriptor(&convolution);
    cudnnSetConvolution2dDescriptor(convolution, geometry.padding, geometry.padding,
                                    geometry.stride, geometry.stride, geometry.dilation,
                                    geometry.dilation, geometry.mode, CUDNN_DATA_FLOAT);
    cudnnSetConvolutionGroupCount(convolution, geometry.input[1] / c);
    cudnnSetConvolutionMathType(convolution, geometry.math);
    cudnnGetConvolutionNdForwardOutputDim(convolution, x, w, 4, output.data());
    y = tensor(output, geometry.format);
  }

  cudnnTensorDescriptor_t x;
  cudnnFilterDescriptor_t w = nullptr;
  cudnnConvolutionDescriptor_t convolution = nullptr;
  cudnnTensorDescriptor_t y = nullptr;
  Sizes output{};
};

inline cublasHandle_t new_cublas() {
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  return handle;
}

inline cudnnHandle_t new_cudnn() {
  cudnnHandle_t handle = nullptr;
  cudnnCreate(&handle);
  return handle;
}

inline constexpr float kOne = 1;
inline constexpr float kZero = 0;
