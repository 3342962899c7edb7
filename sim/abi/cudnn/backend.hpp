// The descriptors of cuDNN's backend API.
//
// A descriptor is a type and a set of attributes, which a table checks as they are set. Finalising
// checks them together, and adds those that cuDNN computes. A descriptor that is given to another
// is copied, so the program may destroy it at once.
#pragma once

#include <bit>
#include <map>
#include <memory>
#include <vector>

#include "sim/abi/cudnn/front.hpp"
#include "sim/libraries/tensor_graph.hpp"

namespace heddle::sim::cudnn {

using AttributeName = cudnnBackendAttributeName_t;

#define HEDDLE_CUDNN_STATUS(name)              \
  StatusCode {                                 \
    CUDNN_STATUS_##name, "CUDNN_STATUS_" #name \
  }
inline constexpr auto kNullPointer = HEDDLE_CUDNN_STATUS(BAD_PARAM_NULL_POINTER);
inline constexpr auto kNotFinalized = HEDDLE_CUDNN_STATUS(BAD_PARAM_NOT_FINALIZED);
inline constexpr auto kWrongAttributeType = HEDDLE_CUDNN_STATUS(BAD_PARAM_ATTRIBUTE_TYPE);
inline constexpr auto kMisalignedPointer = HEDDLE_CUDNN_STATUS(BAD_PARAM_MISALIGNED_POINTER);
inline constexpr auto kNotInitialized = HEDDLE_CUDNN_STATUS(NOT_INITIALIZED);
#undef HEDDLE_CUDNN_STATUS

struct BackendDescriptor {
  using Child = std::shared_ptr<const BackendDescriptor>;

  // The first element of an attribute, or `absent` if it was not set.
  int64_t number(AttributeName name, int64_t absent = 0) const {
    return numbers(name).empty() ? absent : numbers(name).front();
  }
  double real(AttributeName name, double absent) const {
    return std::bit_cast<double>(number(name, std::bit_cast<int64_t>(absent)));
  }
  std::span<const int64_t> numbers(AttributeName name) const {
    const auto found = values.find(name);
    return found == values.end() ? std::span<const int64_t>() : found->second;
  }
  // Fails the call unless the attribute is set to a finalised descriptor.
  const BackendDescriptor& child(AttributeName name) const;

  cudnnBackendDescriptorType_t type{};
  bool finalized = false;
  std::map<AttributeName, std::vector<int64_t>> values;  // A real is kept as a double's bits.
  std::map<AttributeName, std::vector<Child>> children;
  // From an operation graph on, what is computed. It is null if no engine supports that.
  std::shared_ptr<const TensorGraph> graph;
};

inline constexpr HandleType<cudnnBackendDescriptor_t, BackendDescriptor> kBackendDescriptors{
    "backend descriptor"};

// The rules of one attribute.
struct AttributeRule {
  cudnnBackendDescriptorType_t owner;
  AttributeName name;
  cudnnBackendAttributeType_t type;  // CUDNN_TYPE_DOUBLE also stands for floats.
  bool is_list = false;
  bool is_computed = false;  // It cannot be set.
};

// These refuse what is not modelled.
void check_descriptor_type(cudnnBackendDescriptorType_t type);
const AttributeRule& rule_for(cudnnBackendDescriptorType_t owner, AttributeName name);

// Finalises a tensor, a convolution, a pointwise function, an operation or an operation graph.
void finalize_part_of_graph(BackendDescriptor& self);

// What a pointwise descriptor computes. A gradient takes x, and then dy.
struct PointwiseFunction {
  enum Form : uint8_t { kUnary, kBinary, kGradient };
  Form form;
  std::function<double(double, double)> apply;
};
PointwiseFunction function_of(const BackendDescriptor& pointwise);

}  // namespace heddle::sim::cudnn
