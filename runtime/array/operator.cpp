#include "runtime/array/operator.hpp"

#include "runtime/base/error.hpp"

namespace heddle::runtime {

cudaStream_t Launch::cuda_stream() const {
  return stream.handle();
}

std::optional<Shape> Operator::parameter_shape(size_t /*index*/, const Shape& /*data*/) const {
  return std::nullopt;
}

bool Operator::updates(size_t /*input*/, bool /*training*/) const {
  return false;
}

size_t Operator::workspace(const Types& /*inputs*/) const {
  return 0;
}

void Operator::forward(const Launch& /*launch*/) const {
  throw Error(text(name_, " does not override `forward`, which its form needs"));
}

Arrays Operator::push(const Arrays& /*inputs*/, const Types& /*outputs*/) const {
  throw Error(text(name_, " does not override `push`, which its form needs"));
}

Arrays Operator::gradient(const Backward& /*pass*/) const {
  reject(name_, " has no gradient; detach its inputs");
}

void expect_count(const Types& inputs, size_t count) {
  if (inputs.size() != count) {
    reject("takes ", count, count == 1 ? " input" : " inputs", ", and got ", inputs.size());
  }
}

void expect_floats(const Types& inputs, size_t count) {
  expect_count(inputs, count);
  for (const Type& input : inputs) {
    if (input.dtype != DType::kFloat32) reject("takes float32, and got ", input);
  }
}

void expect_shape(const char* what, const Shape& actual, const Shape& expected) {
  if (actual != expected) reject(what, " should have the shape ", expected, ", and has ", actual);
}

void expect_parameters(const Operator& op, const Types& inputs,
                       std::initializer_list<const char*> names) {
  for (size_t index = 1; index < inputs.size(); ++index) {
    if (const auto shape = op.parameter_shape(index, inputs[0].shape)) {
      expect_shape(names.begin()[index - 1], inputs[index].shape, *shape);
    }
  }
}

}  // namespace heddle::runtime
