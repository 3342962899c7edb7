#include "runtime/operators/elementwise.hpp"

#include <algorithm>

#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/fusion.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

using kernels::Binary;
using kernels::Unary;

class UnaryOperator final : public Rewritable {
 public:
  explicit UnaryOperator(Unary function)
      : Rewritable("an elementwise function", Form::kInPlace), function_(function) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    return inputs;
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    kernels::unary(function_, x.floats(), launch.outputs[0].floats(), x.shape.size(),
                   launch.cuda_stream());
  }

  std::optional<Fusion> as_fusion(const Types& /*inputs*/) const override {
    if (function_.kind != Unary::kRelu) return std::nullopt;
    return Fusion{.rectifies = true};
  }

  OperatorPtr for_channels_last(const Types& /*inputs*/) const override {
    return make_unary(function_.kind, function_.a, function_.b);
  }

  Arrays gradient(const Backward& pass) const override {
    return {compute("an elementwise gradient",
                    {pass.output_gradients[0], pass.inputs[0], pass.outputs[0]},
                    pass.inputs[0].type(), [function = function_](const Launch& launch) {
                      const auto in = launch.inputs;
                      kernels::unary_gradient(function, in[1].floats(), in[2].floats(),
                                              in[0].floats(), launch.outputs[0].floats(),
                                              in[0].shape.size(), launch.cuda_stream());
                    })};
  }

 private:
  Unary function_;
};

int64_t extent_from_end(const Shape& shape, int back) {
  return back <= shape.rank() ? shape[shape.rank() - back] : 1;
}

Shape broadcast_shape(const Shape& left, const Shape& right) {
  if (left == right) return left;
  Extents extents(std::max(left.rank(), right.rank()));
  for (int back = 1; back <= std::ssize(extents); ++back) {
    const int64_t a = extent_from_end(left, back);
    const int64_t b = extent_from_end(right, back);
    if (a != b && a != 1 && b != 1) reject("cannot broadcast ", left, " with ", right);
    extents[extents.size() - back] = a == 1 ? b : a;
  }
  return extents;
}

void launch_binary(Binary function, const Launch& launch, const Shape& right) {
  const Shape& out = launch.outputs[0].shape;
  kernels::Walk walk;
  int64_t left_stride = 1;
  int64_t right_stride = 1;
  for (int back = 1; back <= out.rank(); ++back) {
    const int64_t a = extent_from_end(launch.inputs[0].shape, back);
    const int64_t b = extent_from_end(right, back);
    walk.add_outer(extent_from_end(out, back), a == 1 ? 0 : left_stride, b == 1 ? 0 : right_stride);
    left_stride *= a;
    right_stride *= b;
  }
  kernels::binary(function, launch.inputs[0].floats(), launch.inputs[1].floats(),
                  launch.outputs[0].floats(), walk, launch.cuda_stream());
}

class BinaryOperator final : public Rewritable {
 public:
  explicit BinaryOperator(Binary function)
      : Rewritable(kNames.at(static_cast<size_t>(function)), Form::kInPlace), function_(function) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 2);
    return {{broadcast_shape(inputs[0].shape, inputs[1].shape)}};
  }

  void forward(const Launch& launch) const override {
    launch_binary(function_, launch, launch.inputs[1].shape);
  }

  std::optional<Fusion> as_fusion(const Types& inputs) const override {
    if (function_ != Binary::kAdd || inputs[0] != inputs[1]) return std::nullopt;
    return Fusion{.adds = true};
  }

  OperatorPtr for_channels_last(const Types& inputs) const override {
    return inputs[0].shape.rank() == inputs[1].shape.rank() ? make_binary(function_) : nullptr;
  }

  Arrays gradient(const Backward& pass) const override {
    Arrays results(2);
    if (function_ == Binary::kEqual || function_ == Binary::kGreater) return results;
    for (const int side : {0, 1}) {
      if (!pass.wanted[side]) continue;
      results[side] = sum_to(broadcast_gradient(pass, side == 0), pass.inputs[side].shape());
    }
    return results;
  }

 private:
  static constexpr std::array kNames = {"add",     "subtract", "multiply", "divide",
                                        "maximum", "minimum",  "equal",    "greater"};

  Array broadcast_gradient(const Backward& pass, bool for_left) const {
    const Array& dy = pass.output_gradients[0];
    const Array& left = pass.inputs[0];
    const Array& right = pass.inputs[1];
    if (function_ == Binary::kAdd) return dy;
    if (function_ == Binary::kSubtract) return for_left ? dy : -dy;
    if (function_ == Binary::kMultiply) return dy * (for_left ? right : left);
    if (function_ == Binary::kDivide) return (for_left ? dy : -dy * pass.outputs[0]) / right;
    // A tie goes to the left.
    const Array right_won =
        function_ == Binary::kMaximum ? greater(right, left) : greater(left, right);
    return dy * (for_left ? 1 - right_won : right_won);
  }

  Binary function_;
};

// A leaky ReLU with a learned slope for each channel.
class Prelu final : public Operator {
 public:
  Prelu() : Operator("LeakyReLU") {}

  std::optional<Shape> parameter_shape(size_t /*index*/, const Shape& data) const override {
    return Shape{data[data.rank() > 1 ? 1 : 0]};
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 2);
    const Shape& slopes = inputs[1].shape;
    if (slopes != Shape{1}) expect_shape("gamma", slopes, *parameter_shape(1, inputs[0].shape));
    return {inputs[0]};
  }

  void forward(const Launch& launch) const override {
    launch_binary(Binary::kPrelu, launch, aligned(launch.inputs[1].shape, launch.inputs[0].shape));
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& x = pass.inputs[0];
    const Array& dy = pass.output_gradients[0];
    const Array slopes = pass.inputs[1].reshape(aligned(pass.inputs[1].shape(), x.shape()));
    const Array positive = greater(x, zeros(x.runtime(), {}, x.device()));
    const Array leaking = dy * (1 - positive);
    return {dy * positive + leaking * slopes,
            sum_to(leaking * x, slopes.shape()).reshape(pass.inputs[1].shape().extents())};
  }

 private:
  static Extents aligned(const Shape& slopes, const Shape& data) {
    if (data.rank() == 0) return {};
    Extents extents(std::max(data.rank() - 1, 1), 1);
    extents[0] = slopes[0];
    return extents;
  }
};

class Cast final : public Operator {
 public:
  explicit Cast(const Attributes& attributes)
      : Operator("Cast"),
        dtype_(static_cast<DType>(attributes.choice("dtype", {"float32", "int32", "int64"}))) {}

  Types infer(const Types& inputs) const override {
    expect_count(inputs, 1);
    return {{inputs[0].shape, dtype_}};
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    kernels::convert(x.data, x.dtype, launch.outputs[0].data, dtype_, x.shape.size(),
                     launch.cuda_stream());
  }

  Arrays gradient(const Backward& pass) const override { return pass.output_gradients; }

 private:
  DType dtype_;
};

class AddAll final : public Operator {
 public:
  explicit AddAll(const Attributes& /*attributes*/) : Operator("add_n") {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, inputs.size());
    for (const Type& input : inputs) expect_shape("every input", input.shape, inputs[0].shape);
    return {inputs[0]};
  }

  void forward(const Launch& launch) const override {
    const Tensor& out = launch.outputs[0];
    kernels::Walk walk;
    walk.add_outer(out.shape.size(), 1, 1);
    const float* total = launch.inputs[0].floats();
    if (launch.inputs.size() == 1) {
      kernels::unary({}, total, out.floats(), walk.size, launch.cuda_stream());
    }
    for (const Tensor& input : launch.inputs.subspan(1)) {
      kernels::binary(Binary::kAdd, total, input.floats(), out.floats(), walk,
                      launch.cuda_stream());
      total = out.floats();
    }
  }

  Arrays gradient(const Backward& pass) const override {
    Arrays results(pass.inputs.size(), pass.output_gradients[0]);
    return results;
  }
};

template <Unary::Kind kKind>
OperatorPtr plain(const Attributes& /*attributes*/) {
  return make_unary(kKind);
}

template <Unary::Kind kKind>
OperatorPtr with_scalar(const Attributes& attributes) {
  return make_unary(kKind, attributes.real("scalar"));
}

template <int kSignOfX, int kSignOfScalar>
OperatorPtr shifted(const Attributes& attributes) {
  return make_unary(Unary::kAffine, kSignOfX, kSignOfScalar * attributes.real("scalar"));
}

template <Binary kFunction>
OperatorPtr pairwise(const Attributes& /*attributes*/) {
  return make_binary(kFunction);
}

OperatorPtr activation(const Attributes& attributes) {
  constexpr std::array kKinds = {Unary::kRelu, Unary::kSigmoid, Unary::kTanh, Unary::kSoftRelu};
  return make_unary(
      kKinds.at(attributes.choice("act_type", {"relu", "sigmoid", "tanh", "softrelu"})));
}

OperatorPtr leaky_relu(const Attributes& attributes) {
  if (attributes.choice("act_type", {"leaky", "prelu"}) == 1) return std::make_shared<Prelu>();
  return make_unary(Unary::kLeakyRelu, attributes.real("slope", 0.25F));
}

OperatorPtr clip(const Attributes& attributes) {
  return make_unary(Unary::kClip, attributes.real("a_min"), attributes.real("a_max"));
}

}  // namespace

OperatorPtr make_unary(Unary::Kind kind, float a, float b) {
  return std::make_shared<UnaryOperator>(Unary{kind, a, b});
}

OperatorPtr make_binary(Binary function) {
  return std::make_shared<BinaryOperator>(function);
}

OperatorTable elementwise_operators() {
  static constexpr OperatorRow kRows[] = {
      {"Activation", activation, "act_type"},
      {"LeakyReLU", leaky_relu, "act_type slope"},
      {"clip", clip, "a_min a_max"},
      {"relu", plain<Unary::kRelu>},
      {"sigmoid", plain<Unary::kSigmoid>},
      {"tanh", plain<Unary::kTanh>},
      {"exp", plain<Unary::kExp>},
      {"log", plain<Unary::kLog>},
      {"sqrt", plain<Unary::kSqrt>},
      {"square", plain<Unary::kSquare>},
      {"abs", plain<Unary::kAbs>},
      {"reciprocal", plain<Unary::kReciprocal>},
      {"negative", [](const Attributes&) { return make_unary(Unary::kAffine, -1); }},
      {"_plus_scalar _PlusScalar", shifted<1, 1>, "scalar"},
      {"_minus_scalar _MinusScalar", shifted<1, -1>, "scalar"},
      {"_rminus_scalar _RMinusScalar", shifted<-1, 1>, "scalar"},
      {"_mul_scalar _MulScalar", with_scalar<Unary::kAffine>, "scalar"},
      {"_div_scalar _DivScalar", with_scalar<Unary::kDivide>, "scalar"},
      {"_rdiv_scalar _RDivScalar", with_scalar<Unary::kReciprocal>, "scalar"},
      {"broadcast_add broadcast_plus elemwise_add _add _plus _Plus _npi_add",
       pairwise<Binary::kAdd>},
      {"broadcast_sub broadcast_minus elemwise_sub _sub _minus _Minus _npi_subtract",
       pairwise<Binary::kSubtract>},
      {"broadcast_mul elemwise_mul _mul _Mul _npi_multiply", pairwise<Binary::kMultiply>},
      {"broadcast_div elemwise_div _div _Div _npi_true_divide", pairwise<Binary::kDivide>},
      {"broadcast_maximum _maximum _Maximum", pairwise<Binary::kMaximum>},
      {"broadcast_minimum _minimum _Minimum", pairwise<Binary::kMinimum>},
      {"broadcast_equal _equal", pairwise<Binary::kEqual>},
      {"broadcast_greater _greater", pairwise<Binary::kGreater>},
      {"add_n ElementWiseSum", make_from<AddAll>},
      {"Cast cast", make_from<Cast>, "dtype"},
  };
  return kRows;
}

}  // namespace heddle::runtime
