// What every file of cuDNN's front includes. NVIDIA's prototypes check our signatures.
#pragma once

#include <cudnn.h>

#include <optional>
#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/context.hpp"
#include "sim/libraries/convolution.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/libraries/operation.hpp"

namespace heddle::sim::cudnn {

using namespace libraries;

inline constexpr const StandIn& kLibrary = stand_in_named("cuDNN");
inline constexpr HandleType<cudnnHandle_t, Context> kHandles{"cuDNN handle"};

// A status as the program's version of cuDNN numbers it.
cudnnStatus_t in_programs_version(cudnnStatus_t status);

template <typename Body>
cudnnStatus_t run_call(std::string_view name, CallType type, const Body& body) {
  return in_programs_version(library_call<cudnnStatus_t>(kLibrary, name, type, body));
}

// A call that only reads or fills in descriptors.
template <typename Body>
cudnnStatus_t call(std::string_view name, const Body& body) {
  return run_call(name, CallType::kPassive, body);
}

// A call whose body takes the context behind `handle`.
template <typename Body>
cudnnStatus_t call(std::string_view name, cudnnHandle_t handle, const Body& body,
                   CallType type = CallType::kDevice) {
  return run_call(name, type, [&] { body(kHandles.get(handle)); });
}

// Describes a tensor or a filter.
struct Layout {
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  int rank = 0;  // Zero until it is set. `view` has at least four dimensions.
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
  View view;

  View at(const void* data) const {
    require(data != nullptr, "a tensor's pointer is null");
    return view.at(data);
  }
  // Alpha and beta are floats for all types but double.
  Scalar factor(const void* pointer) const {
    return read_host_scalar(&required(static_cast<const char*>(pointer)),
                            type == CUDNN_DATA_DOUBLE ? Element::kDouble : Element::kFloat);
  }
};

struct ConvolutionSettings {
  bool is_set = false;
  Sliding sliding;
  cudnnDataType_t compute_type = CUDNN_DATA_FLOAT;
  cudnnMathType_t math_type = CUDNN_DEFAULT_MATH;
};

struct Activation {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_SIGMOID;
  cudnnNanPropagation_t propagation = CUDNN_NOT_PROPAGATE_NAN;
  double coefficient = 0;
};

// These fail the call for a descriptor that is null or was never filled in.
const Layout& described(cudnnTensorDescriptor_t descriptor);
const Layout& described(cudnnFilterDescriptor_t descriptor);
const ConvolutionSettings& described(cudnnConvolutionDescriptor_t descriptor);
const Activation& described(cudnnActivationDescriptor_t descriptor);

// Refuses all but the real types of 16, 32 and 64 bits.
Element element_of(cudnnDataType_t type);
// Whether a convolution of such elements can have this type for its arithmetic.
bool can_compute_in(cudnnDataType_t arithmetic, Element element);

// The layout of a batch norm's parameters and statistics.
Layout parameters_of(const Layout& x, cudnnBatchNormMode_t mode);

// Writes each value to the output argument in the same position, or up to `count` to an array.
void write_values(const Extents& values, std::initializer_list<int*> places);
void write_values(const Extents& values, int count, int* array);

// `small` with each dimension of size one repeated to match `sizes`.
View broadcast(View small, const Extents& sizes);

}  // namespace heddle::sim::cudnn

// The exported functions are at global scope.
using namespace heddle::sim;
using namespace heddle::sim::cudnn;

// A call that only reads or fills in descriptors, whose parameters follow `work`.
#define HEDDLE_PASSIVE(name, work, ...)           \
  HEDDLE_EXPORT cudnnStatus_t name(__VA_ARGS__) { \
    return call(#name, [&] { work; });            \
  }

// The calls that make and destroy a descriptor whose type of handle is kKINDs.
#define HEDDLE_DESCRIPTOR(Kind)                                                                  \
  HEDDLE_EXPORT cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t* result) { \
    return call("cudnnCreate" #Kind "Descriptor", [&] {                                          \
      auto& place = required(result);                                                            \
      place = k##Kind##s.create();                                                               \
    });                                                                                          \
  }                                                                                              \
  HEDDLE_EXPORT cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t self) {   \
    return call("cudnnDestroy" #Kind "Descriptor", [&] {                                         \
      if (self != nullptr) k##Kind##s.destroy(self);                                             \
    });                                                                                          \
  }
