// The built-in operators, by their names in MXNet's symbol JSON.
//
// Each family's file ends with its table. A new operator is a class and a row there.
#pragma once

#include <span>
#include <string_view>

#include "runtime/array/operator.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

// Throws InvalidArgument for an unknown name or a bad attribute.
OperatorPtr make_operator(std::string_view name, const Attributes& attributes = {});

struct OperatorRow {
  std::string_view names;  // Separated by spaces.
  OperatorPtr (*make)(const Attributes&);
};

using OperatorTable = std::span<const OperatorRow>;

// The `make` of a row whose class is built from the attributes and some constants.
template <typename Class, auto... kConstants>
OperatorPtr make_from(const Attributes& attributes) {
  return OperatorPtr(static_cast<const Operator*>(new Class(attributes, kConstants...)));
}

OperatorTable elementwise_operators();
OperatorTable view_operators();
OperatorTable indexing_operators();
OperatorTable reduction_operators();
OperatorTable product_operators();
OperatorTable convolution_operators();
OperatorTable pooling_operators();
OperatorTable normalization_operators();
OperatorTable topk_operators();

}  // namespace heddle::runtime
