// Descriptors of tensors, filters, convolutions and activations.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/abi/cudnn/front.hpp"

namespace heddle::sim::cudnn {
namespace {

constexpr HandleType<cudnnTensorDescriptor_t, Layout> kTensors{"tensor descriptor"};
constexpr HandleType<cudnnFilterDescriptor_t, Layout> kFilters{"filter descriptor"};
constexpr HandleType<cudnnConvolutionDescriptor_t, ConvolutionSettings> kConvolutions{
    "convolution descriptor"};
constexpr HandleType<cudnnActivationDescriptor_t, Activation> kActivations{"activation descriptor"};

const auto& type_of(cudnnTensorDescriptor_t /*descriptor*/) {
  return kTensors;
}
const auto& type_of(cudnnFilterDescriptor_t /*descriptor*/) {
  return kFilters;
}
const auto& type_of(cudnnConvolutionDescriptor_t /*descriptor*/) {
  return kConvolutions;
}
const auto& type_of(cudnnActivationDescriptor_t /*descriptor*/) {
  return kActivations;
}

template <typename Handle>
auto& value_of(Handle descriptor) {
  require(descriptor != nullptr, "a descriptor is null");
  return type_of(descriptor).get(descriptor);
}

// By number, since not all releases of the headers have them all.
constexpr const char* kTypeNames[] = {
    "FLOAT",        "DOUBLE",      "HALF",     "INT8",     "INT32",
    "INT8x4",       "UINT8",       "UINT8x4",  "INT8x32",  "BFLOAT16",
    "INT64",        "BOOLEAN",     "FP8_E4M3", "FP8_E5M2", "FAST_FLOAT_FOR_FP8",
    "FP8_E8M0",     "FP4_E2M1",    "INT4",     "UINT4",    "UINT32",
    "COMPLEX_FP32", "COMPLEX_FP64"};

Extents extents_of(int rank, const int* values) {
  require(rank >= 2 && rank <= CUDNN_DIM_MAX, "the number of dimensions is out of range",
          rank > CUDNN_DIM_MAX ? kNotSupported : kInvalidValue);
  if (rank > 5) refuse_option("more than five dimensions");
  Extents extents(std::max(rank, 4), 1);
  std::copy_n(&required(values), rank, extents.begin());
  require(std::ranges::min(extents) > 0, "a size or a stride is not positive");
  return extents;
}

Layout strided(cudnnDataType_t type, int rank, const int* sizes, const int* strides) {
  return {type,
          rank,
          CUDNN_TENSOR_NCHW,
          {0, element_of(type), extents_of(rank, sizes), extents_of(rank, strides)}};
}

Layout packed(cudnnDataType_t type, cudnnTensorFormat_t format, int rank, const int* sizes) {
  if (format == CUDNN_TENSOR_NCHW_VECT_C) refuse_option("CUDNN_TENSOR_NCHW_VECT_C");
  require(format == CUDNN_TENSOR_NCHW || format == CUDNN_TENSOR_NHWC, "there is no such format");
  Layout layout = {type, rank, format, {0, element_of(type), extents_of(rank, sizes)}};
  Extents order = layout.view.sizes;
  require(std::accumulate(order.begin(), order.end(), 1.0, std::multiplies<double>()) <= INT32_MAX,
          "the tensor has 2^31 elements or more", kNotSupported);
  // With the channels last in memory, their stride is the innermost.
  const bool channels_last = format == CUDNN_TENSOR_NHWC;
  if (channels_last) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  Extents& strides = layout.view.strides = packed_strides(order);
  if (channels_last) std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return layout;
}

void set_convolution(ConvolutionSettings& settings, const int* padding, const int* stride,
                     const int* dilation, cudnnConvolutionMode_t mode, cudnnDataType_t type) {
  const auto pair = [](const int* values, int least) {
    require(values != nullptr && values[0] >= least && values[1] >= least,
            "a padding is negative, or a stride or dilation is not positive");
    return Extents{values[0], values[1]};
  };
  require(mode == CUDNN_CONVOLUTION || mode == CUDNN_CROSS_CORRELATION, "there is no such mode");
  element_of(type);  // Refuses a type that is not modelled.
  settings.sliding = {pair(padding, 0),  pair(padding, 0),        pair(stride, 1),
                      pair(dilation, 1), settings.sliding.groups, mode == CUDNN_CONVOLUTION};
  settings.compute_type = type;
  settings.is_set = true;
}

Extents output_sizes(cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t input,
                     cudnnFilterDescriptor_t filter) {
  const Sliding& sliding = described(convolution).sliding;
  const Extents& x = described(input).view.sizes;
  const Extents& w = described(filter).view.sizes;
  require(x.size() == 4 && w.size() == 4, "a tensor does not have four dimensions");
  require(x[1] == w[1] * sliding.groups, "the input and the filter differ in their channels");
  Extents sizes = sliding.output_sizes(x, w);
  require(product_of(sizes) > 0, "the filter is larger than the padded image");
  return sizes;
}

const Layout& filled_in(const Layout& layout) {
  require(layout.rank > 0, "a descriptor was never set");
  return layout;
}

}  // namespace

Element element_of(cudnnDataType_t type) {
  if (type == CUDNN_DATA_FLOAT) return Element::kFloat;
  if (type == CUDNN_DATA_DOUBLE) return Element::kDouble;
  if (type == CUDNN_DATA_HALF) return Element::kHalf;
  if (type == CUDNN_DATA_BFLOAT16) return Element::kBfloat16;
  refuse_option(type_name("CUDNN_DATA_", kTypeNames, type));
}

void write_values(const Extents& values, std::initializer_list<int*> places) {
  require(places.size() <= values.size(), "the descriptor has too few dimensions");
  for (size_t index = 0; index < places.size(); ++index) {
    required(places.begin()[index]) = static_cast<int>(values[index]);
  }
}

void write_values(const Extents& values, int count, int* array) {
  std::copy_n(values.begin(), std::clamp<int>(count, 0, values.size()), &required(array));
}

const Layout& described(cudnnTensorDescriptor_t descriptor) {
  return filled_in(value_of(descriptor));
}

const Layout& described(cudnnFilterDescriptor_t descriptor) {
  return filled_in(value_of(descriptor));
}

const ConvolutionSettings& described(cudnnConvolutionDescriptor_t descriptor) {
  require(value_of(descriptor).is_set, "the convolution's descriptor was never set");
  return value_of(descriptor);
}

const Activation& described(cudnnActivationDescriptor_t descriptor) {
  return value_of(descriptor);
}

}  // namespace heddle::sim::cudnn

HEDDLE_DESCRIPTOR(Tensor)
HEDDLE_DESCRIPTOR(Filter)
HEDDLE_DESCRIPTOR(Convolution)
HEDDLE_DESCRIPTOR(Activation)

HEDDLE_PASSIVE(cudnnSetTensor4dDescriptor,
               value_of(self) = packed(type, format, 4, std::array{n, c, h, w}.data()),
               cudnnTensorDescriptor_t self, cudnnTensorFormat_t format, cudnnDataType_t type,
               int n, int c, int h, int w)

HEDDLE_PASSIVE(cudnnSetTensor4dDescriptorEx,
               value_of(self) = strided(type, 4, std::array{n, c, h, w}.data(),
                                        std::array{n_stride, c_stride, h_stride, w_stride}.data()),
               cudnnTensorDescriptor_t self, cudnnDataType_t type, int n, int c, int h, int w,
               int n_stride, int c_stride, int h_stride, int w_stride)

HEDDLE_PASSIVE(cudnnSetTensorNdDescriptor, value_of(self) = strided(type, rank, sizes, strides),
               cudnnTensorDescriptor_t self, cudnnDataType_t type, int rank, const int* sizes,
               const int* strides)

HEDDLE_PASSIVE(cudnnSetTensorNdDescriptorEx, value_of(self) = packed(type, format, rank, sizes),
               cudnnTensorDescriptor_t self, cudnnTensorFormat_t format, cudnnDataType_t type,
               int rank, const int* sizes)

HEDDLE_PASSIVE(cudnnSetFilter4dDescriptor,
               value_of(self) = packed(type, format, 4, std::array{k, c, h, w}.data()),
               cudnnFilterDescriptor_t self, cudnnDataType_t type, cudnnTensorFormat_t format,
               int k, int c, int h, int w)

HEDDLE_PASSIVE(cudnnSetFilterNdDescriptor, value_of(self) = packed(type, format, rank, sizes),
               cudnnFilterDescriptor_t self, cudnnDataType_t type, cudnnTensorFormat_t format,
               int rank, const int* sizes)

HEDDLE_EXPORT cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t self,
                                                       cudnnDataType_t* type, int* n, int* c,
                                                       int* h, int* w, int* n_stride, int* c_stride,
                                                       int* h_stride, int* w_stride) {
  return call("cudnnGetTensor4dDescriptor", [&] {
    const Layout& layout = described(self);
    required(type) = layout.type;
    write_values(layout.view.sizes, {n, c, h, w});
    write_values(layout.view.strides, {n_stride, c_stride, h_stride, w_stride});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t self, int wanted,
                                                       cudnnDataType_t* type, int* rank, int* sizes,
                                                       int* strides) {
  return call("cudnnGetTensorNdDescriptor", [&] {
    const Layout& layout = described(self);
    required(type) = layout.type;
    required(rank) = layout.rank;
    write_values(layout.view.sizes, std::min(wanted, layout.rank), sizes);
    write_values(layout.view.strides, std::min(wanted, layout.rank), strides);
  });
}

HEDDLE_PASSIVE(cudnnGetTensorSizeInBytes,
               required(bytes) = described(self).view.boxes().back().hull().end,
               cudnnTensorDescriptor_t self, size_t* bytes)

HEDDLE_EXPORT cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t self,
                                                       cudnnDataType_t* type,
                                                       cudnnTensorFormat_t* format, int* k, int* c,
                                                       int* h, int* w) {
  return call("cudnnGetFilter4dDescriptor", [&] {
    const Layout& layout = described(self);
    required(type) = layout.type;
    required(format) = layout.format;
    write_values(layout.view.sizes, {k, c, h, w});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t self, int wanted,
                                                       cudnnDataType_t* type,
                                                       cudnnTensorFormat_t* format, int* rank,
                                                       int* sizes) {
  return call("cudnnGetFilterNdDescriptor", [&] {
    const Layout& layout = described(self);
    required(type) = layout.type;
    required(format) = layout.format;
    required(rank) = layout.rank;
    write_values(layout.view.sizes, std::min(wanted, layout.rank), sizes);
  });
}

HEDDLE_PASSIVE(cudnnSetConvolution2dDescriptor,
               set_convolution(value_of(self), std::array{pad_h, pad_w}.data(),
                               std::array{stride_h, stride_w}.data(),
                               std::array{dilation_h, dilation_w}.data(), mode, type),
               cudnnConvolutionDescriptor_t self, int pad_h, int pad_w, int stride_h, int stride_w,
               int dilation_h, int dilation_w, cudnnConvolutionMode_t mode, cudnnDataType_t type)

HEDDLE_EXPORT cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t self,
                                                            int axes, const int* padding,
                                                            const int* stride, const int* dilation,
                                                            cudnnConvolutionMode_t mode,
                                                            cudnnDataType_t type) {
  return call("cudnnSetConvolutionNdDescriptor", [&] {
    require(axes >= 0, "the number of dimensions is negative");
    if (axes != 2) refuse_option(fmt::format("{} spatial dimensions", axes));
    set_convolution(value_of(self), padding, stride, dilation, mode, type);
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t self,
                                                          int groups) {
  return call("cudnnSetConvolutionGroupCount", [&] {
    require(groups > 0, "the number of groups is not positive");
    value_of(self).sliding.groups = groups;
  });
}

HEDDLE_PASSIVE(cudnnGetConvolutionGroupCount, required(groups) = value_of(self).sliding.groups,
               cudnnConvolutionDescriptor_t self, int* groups)

HEDDLE_EXPORT cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t self,
                                                        cudnnMathType_t type) {
  return call("cudnnSetConvolutionMathType", [&] {
    require(static_cast<unsigned>(type) <= CUDNN_FMA_MATH, "there is no such type");
    value_of(self).math_type = type;
  });
}

HEDDLE_PASSIVE(cudnnGetConvolutionMathType, required(type) = value_of(self).math_type,
               cudnnConvolutionDescriptor_t self, cudnnMathType_t* type)

HEDDLE_PASSIVE(cudnnGetConvolution2dForwardOutputDim,
               write_values(output_sizes(self, input, filter), {n, c, h, w}),
               cudnnConvolutionDescriptor_t self, cudnnTensorDescriptor_t input,
               cudnnFilterDescriptor_t filter, int* n, int* c, int* h, int* w)

HEDDLE_PASSIVE(cudnnGetConvolutionNdForwardOutputDim,
               write_values(output_sizes(self, input, filter), rank, sizes),
               cudnnConvolutionDescriptor_t self, cudnnTensorDescriptor_t input,
               cudnnFilterDescriptor_t filter, int rank, int* sizes)

HEDDLE_EXPORT cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t self,
                                                         cudnnActivationMode_t mode,
                                                         cudnnNanPropagation_t propagation,
                                                         double coefficient) {
  return call("cudnnSetActivationDescriptor", [&] {
    if (mode == CUDNN_ACTIVATION_SWISH) refuse_option("CUDNN_ACTIVATION_SWISH");
    require(static_cast<unsigned>(mode) <= CUDNN_ACTIVATION_IDENTITY, "there is no such mode");
    require(static_cast<unsigned>(propagation) <= CUDNN_PROPAGATE_NAN, "there is no such option");
    value_of(self) = {mode, propagation, coefficient};
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnDeriveBNTensorDescriptor(cudnnTensorDescriptor_t self,
                                                          cudnnTensorDescriptor_t input,
                                                          cudnnBatchNormMode_t mode) {
  return call("cudnnDeriveBNTensorDescriptor",
              [&] { value_of(self) = parameters_of(described(input), mode); });
}
