// The built-in operators, by their names in MXNet's symbol JSON.
//
// Each family's file ends with its table. A new operator is a class and a row there.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "runtime/array/operator.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

// What to do with an attribute that the operator does not read. In code it is a slip of the pen,
// and in MXNet's files a note or a hint for another implementation.
enum class Unread : uint8_t { kRefuse, kIgnore };

// Throws InvalidArgument for an unknown name or a bad attribute.
OperatorPtr make_operator(std::string_view name, const Attributes& attributes = {},
                          Unread unread = Unread::kRefuse);

struct OperatorRow {
  std::string_view names;  // Separated by spaces.
  OperatorPtr (*make)(const Attributes&);
  std::string_view attributes = {};  // All that `make` reads; likewise.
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

inline constexpr std::array kOperatorFamilies = {
    elementwise_operators, view_operators,          indexing_operators,
    reduction_operators,   product_operators,       convolution_operators,
    pooling_operators,     normalization_operators, topk_operators,
};

}  // namespace heddle::runtime
