#include "runtime/array/shape.hpp"

#include "runtime/base/error.hpp"

namespace heddle::runtime {

Shape::Shape(std::span<const int64_t> extents) : rank_(static_cast<int>(extents.size())) {
  const auto refuse = [&](const char* reason) {
    reject("the shape ", to_string(Extents(extents.begin(), extents.end())), " has ", reason);
  };
  if (extents.size() > kMaxRank) refuse("more than 8 axes");
  // Zeros are left out of the check, so that the product of any of the axes is safe too.
  int64_t bytes = size_of(DType::kInt64);
  for (int axis = 0; axis < rank_; ++axis) {
    const int64_t extent = extents[axis];
    if (extent < 0) refuse("a negative extent");
    if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) refuse("too many elements");
    extents_[axis] = extent;
    size_ *= extent;
  }
}

void Shape::refuse_axis(int64_t axis) const {
  reject("the shape ", *this, " has no axis ", axis);
}

Shape Shape::with(int64_t axis, int64_t extent) const {
  std::array<int64_t, kMaxRank> changed = extents_;
  changed[this->axis(axis)] = extent;
  return Shape(std::span(changed).first(rank_));
}

kernels::Axis Shape::around(int64_t axis) const {
  const int middle = this->axis(axis);
  kernels::Axis view{.extent = extents_[middle]};
  for (int other = 0; other < middle; ++other) view.outer *= extents_[other];
  for (int other = middle + 1; other < rank_; ++other) view.inner *= extents_[other];
  return view;
}

std::string to_string(const Extents& extents) {
  std::string out = "(";
  for (const int64_t extent : extents) out += text(out.size() > 1 ? ", " : "", extent);
  return out + ")";
}

std::string to_string(const Shape& shape) {
  return to_string(shape.extents());
}

std::string to_string(const Type& type) {
  return text(name_of(type.dtype), " ", type.shape);
}

const char* name_of(DType dtype) {
  constexpr std::array kNames = {"float32", "int32", "int64"};
  return kNames.at(static_cast<size_t>(dtype));
}

}  // namespace heddle::runtime
