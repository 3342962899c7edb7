// A block's named array. Its shape may be left open until the first call shows it, and its values
// are drawn then.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/array/array.hpp"

namespace heddle::runtime {

class Parameter : public std::enable_shared_from_this<Parameter> {
 public:
  // As in MXNet, the end of the name decides the first values: ones for "gamma" and "_var", zeros
  // for "bias", "beta" and "_mean", and otherwise uniform with a variance of 1 / fan-in. Those that
  // end in "_mean" or "_var" are statistics, and have no gradient. Create it with make_shared.
  explicit Parameter(std::string name, std::optional<Shape> shape = {});

  const std::string& name() const { return name_; }
  const std::optional<Shape>& shape() const { return shape_; }
  bool has_value() const { return value_.defined(); }
  bool trainable() const;

  // Draws values now, or once the shape is known. Values that it already has stay.
  void initialize(Runtime& runtime, Device device);
  // Throws InvalidArgument if it is known to have another shape.
  void check_shape(const Shape& shape) const;
  // Takes this very array, after that check.
  void set(const Array& value);
  void move_to(Device device);

  // Throws InvalidArgument if it has none yet.
  Array value();
  // First completes a deferred `initialize` with this shape.
  Array value(const Shape& shape);
  Array gradient() const;

 private:
  void draw();

  std::string name_;
  std::optional<Shape> shape_;
  std::shared_ptr<Runtime*> runtime_;  // Set by `initialize`.
  Device device_ = Device::gpu();
  Array value_;
};

using ParameterPtr = std::shared_ptr<Parameter>;

}  // namespace heddle::runtime
