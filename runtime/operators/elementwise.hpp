// Operators that work on each element.
#pragma once

#include "kernels/elementwise.hpp"
#include "runtime/array/operator.hpp"

namespace heddle::runtime {

OperatorPtr make_unary(kernels::Unary::Kind kind, float a = 1, float b = 0);
OperatorPtr make_binary(kernels::Binary function);

}  // namespace heddle::runtime
