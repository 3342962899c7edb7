// Shapes and element types. A Shape is valid by construction: no extent is negative, and its size
// in bytes fits in 63 bits whatever the element type.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "kernels/types.hpp"

namespace heddle::runtime {

using DType = kernels::Element;
using Extents = std::vector<int64_t>;

class Shape {
 public:
  static constexpr int kMaxRank = 8;

  Shape() = default;  // One element, on no axis.
  Shape(std::initializer_list<int64_t> extents) : Shape(std::span(extents)) {}
  Shape(const Extents& extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const int64_t> extents);

  int rank() const { return rank_; }
  int64_t size() const { return size_; }
  const int64_t* begin() const { return extents_.data(); }
  const int64_t* end() const { return extents_.data() + rank_; }
  Extents extents() const { return {begin(), end()}; }

  // These count a negative axis from the end, and throw InvalidArgument if there is no such axis.
  int axis(int64_t axis) const {
    if (axis < -rank_ || axis >= rank_) refuse_axis(axis);
    return static_cast<int>(axis < 0 ? axis + rank_ : axis);
  }
  int64_t operator[](int64_t axis) const { return extents_[this->axis(axis)]; }
  Shape with(int64_t axis, int64_t extent) const;
  kernels::Axis around(int64_t axis) const;  // Internal.

  bool operator==(const Shape&) const = default;

 private:
  [[noreturn]] void refuse_axis(int64_t axis) const;

  int rank_ = 0;
  int64_t size_ = 1;
  std::array<int64_t, kMaxRank> extents_{};
};

struct Type {
  Shape shape;
  DType dtype = DType::kFloat32;

  size_t bytes() const { return static_cast<size_t>(shape.size() * size_of(dtype)); }
  bool operator==(const Type&) const = default;
};

using Types = std::vector<Type>;

std::string to_string(const Extents& extents);  // "(1, 3, 224, 224)"
std::string to_string(const Shape& shape);
std::string to_string(const Type& type);  // "float32 (2, 3)"
const char* name_of(DType dtype);

template <typename T>
struct DTypeOf;
template <>
struct DTypeOf<float> : std::integral_constant<DType, DType::kFloat32> {};
template <>
struct DTypeOf<int32_t> : std::integral_constant<DType, DType::kInt32> {};
template <>
struct DTypeOf<int64_t> : std::integral_constant<DType, DType::kInt64> {};

}  // namespace heddle::runtime
