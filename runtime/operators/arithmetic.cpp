// Arithmetic on arrays. It is the hot path, so it builds its operators without the registry.
#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/elementwise.hpp"
#include "runtime/operators/functions.hpp"

namespace heddle::runtime {
namespace {

using kernels::Binary;
using kernels::Unary;

Array map_one(const Array& x, Unary::Kind kind, float a = 1, float b = 0) {
  return std::move(invoke(make_unary(kind, a, b), {x})[0]);
}

Array map_two(Binary function, const Array& left, const Array& right) {
  return std::move(invoke(make_binary(function), {left, right})[0]);
}

const Array& update(Binary function, const Array& target, const Array& other) {
  const OperatorPtr op = make_binary(function);
  if (check_call(*op, {target, other})[0] != target.type()) {
    reject(op->name(), " in place: ", other.shape(), " does not fit into ", target.shape());
  }
  push_forward(op, {target, prepare_change(target, other)}, {target});
  return target;
}

}  // namespace

Array operator+(const Array& left, const Array& right) {
  return map_two(Binary::kAdd, left, right);
}
Array operator-(const Array& left, const Array& right) {
  return map_two(Binary::kSubtract, left, right);
}
Array operator*(const Array& left, const Array& right) {
  return map_two(Binary::kMultiply, left, right);
}
Array operator/(const Array& left, const Array& right) {
  return map_two(Binary::kDivide, left, right);
}
Array maximum(const Array& left, const Array& right) {
  return map_two(Binary::kMaximum, left, right);
}
Array minimum(const Array& left, const Array& right) {
  return map_two(Binary::kMinimum, left, right);
}
Array equal(const Array& left, const Array& right) {
  return map_two(Binary::kEqual, left, right);
}
Array greater(const Array& left, const Array& right) {
  return map_two(Binary::kGreater, left, right);
}

Array operator+(const Array& left, float right) {
  return map_one(left, Unary::kAffine, 1, right);
}
Array operator+(float left, const Array& right) {
  return right + left;
}
Array operator-(const Array& left, float right) {
  return left + -right;
}
Array operator-(float left, const Array& right) {
  return map_one(right, Unary::kAffine, -1, left);
}
Array operator*(const Array& left, float right) {
  return map_one(left, Unary::kAffine, right);
}
Array operator*(float left, const Array& right) {
  return right * left;
}
Array operator/(const Array& left, float right) {
  return map_one(left, Unary::kDivide, right);
}
Array operator/(float left, const Array& right) {
  return map_one(right, Unary::kReciprocal, left);
}
Array operator-(const Array& x) {
  return x * -1;
}

Array relu(const Array& x) {
  return map_one(x, Unary::kRelu);
}
Array sigmoid(const Array& x) {
  return map_one(x, Unary::kSigmoid);
}
Array tanh(const Array& x) {
  return map_one(x, Unary::kTanh);
}
Array exp(const Array& x) {
  return map_one(x, Unary::kExp);
}
Array log(const Array& x) {
  return map_one(x, Unary::kLog);
}
Array sqrt(const Array& x) {
  return map_one(x, Unary::kSqrt);
}

const Array& Array::operator+=(const Array& other) const {
  return update(Binary::kAdd, *this, other);
}
const Array& Array::operator-=(const Array& other) const {
  return update(Binary::kSubtract, *this, other);
}
const Array& Array::operator*=(const Array& other) const {
  return update(Binary::kMultiply, *this, other);
}

}  // namespace heddle::runtime
