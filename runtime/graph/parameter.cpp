#include "runtime/graph/parameter.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/array/mode.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/operators/functions.hpp"

namespace heddle::runtime {

Parameter::Parameter(std::string name, std::optional<Shape> shape)
    : name_(std::move(name)), shape_(shape) {}

bool Parameter::trainable() const {
  return !name_.ends_with("_mean") && !name_.ends_with("_var");
}

void Parameter::initialize(Runtime& runtime, Device device) {
  if (has_value()) return;
  runtime_ = runtime.link();
  device_ = device;
  draw();
}

void Parameter::draw() {
  if (!shape_ || !runtime_ || *runtime_ == nullptr) return;
  Runtime& runtime = **runtime_;
  const Shape shape = *shape_;
  if (name_.ends_with("gamma") || name_.ends_with("_var")) {
    return set(full(runtime, shape, 1, device_));
  }
  if (name_.ends_with("bias") || name_.ends_with("beta") || name_.ends_with("_mean")) {
    return set(zeros(runtime, shape, device_));
  }
  const int64_t fan_in = shape.rank() > 0 ? std::max<int64_t>(shape.around(0).inner, 1) : 1;
  const float bound = std::sqrt(3 / static_cast<float>(fan_in));
  set(uniform(runtime, shape, -bound, bound, device_));
}

void Parameter::check_shape(const Shape& shape) const {
  if (shape_ && shape != *shape_) {
    reject("the parameter ", name_, " has the shape ", *shape_, ", not ", shape);
  }
}

void Parameter::set(const Array& value) {
  check_shape(value.shape());
  device_ = value.device();
  shape_ = value.shape();
  value_ = value.with_origin({});
  if (trainable() && value.dtype() == DType::kFloat32) value_.attach_gradient();
}

void Parameter::move_to(Device device) {
  const ModeGuard plain({});
  if (has_value() && device != device_) set(value_.copy_to(device));
  device_ = device;
}

Array Parameter::value() {
  if (!has_value()) {
    reject("the parameter ", name_, " has no values: ",
           runtime_ ? "its shape is not known yet" : "initialize the block, or set them");
  }
  if (this_mode.tracer == nullptr) return value_;
  return capture(value_, [self = shared_from_this()] { return self->value(); });
}

Array Parameter::value(const Shape& shape) {
  if (!shape_ && runtime_) {
    shape_ = shape;
    draw();
  }
  return value();
}

Array Parameter::gradient() const {
  if (!has_value() || !trainable()) reject("the parameter ", name_, " has no gradient");
  return value_.gradient();
}

}  // namespace heddle::runtime
