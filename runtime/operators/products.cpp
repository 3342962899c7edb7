// Matrix products, through cuBLAS.
#include <cublas_v2.h>

#include <algorithm>

#include "kernels/channels.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/outer_product.hpp"
#include "runtime/array/libraries.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

// (batch, rows, depth) x (batch, depth, columns), each side perhaps stored transposed.
struct Product {
  int64_t batch;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool transpose_left;
  bool transpose_right;
};

void multiply(const Launch& launch, const Product& sizes) {
  const float* left = launch.inputs[0].floats();
  const float* right = launch.inputs[1].floats();
  const Tensor& out = launch.outputs[0];
  if (sizes.depth == 0 || out.shape.size() == 0) {
    return kernels::fill(out.floats(), 0, out.shape.size(), launch.cuda_stream());
  }
  if (sizes.depth == 1) {
    return kernels::outer_product(left, right, out.floats(), sizes.batch, sizes.rows, sizes.columns,
                                  launch.cuda_stream());
  }
  const float one = 1;
  const float zero = 0;
  const auto handle = launch.runtime.libraries().cublas(launch);
  // cuBLAS is column-major, where the same memory holds each transpose: so the sides swap.
  check_cublas(cublasSgemmStridedBatched_64(
                   handle.context, sizes.transpose_right ? CUBLAS_OP_T : CUBLAS_OP_N,
                   sizes.transpose_left ? CUBLAS_OP_T : CUBLAS_OP_N, sizes.columns, sizes.rows,
                   sizes.depth, &one, right, sizes.transpose_right ? sizes.depth : sizes.columns,
                   sizes.depth * sizes.columns, left,
                   sizes.transpose_left ? sizes.rows : sizes.depth, sizes.rows * sizes.depth, &zero,
                   out.floats(), sizes.columns, sizes.rows * sizes.columns, sizes.batch),
               "cublasSgemmStridedBatched");
}

// batch_dot on arrays of three axes, and dot on matrices.
class Dot final : public Operator {
 public:
  Dot(const Attributes& attributes, int rank)
      : Operator(rank == 3 ? "batch_dot" : "dot"),
        rank_(rank),
        transpose_left_(attributes.flag("transpose_a", false)),
        transpose_right_(attributes.flag("transpose_b", false)) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 2);
    const Product sizes = product(inputs[0].shape, inputs[1].shape);
    if (rank_ == 2) return {{{sizes.rows, sizes.columns}}};
    return {{{sizes.batch, sizes.rows, sizes.columns}}};
  }

  void forward(const Launch& launch) const override {
    multiply(launch, product(launch.inputs[0].shape, launch.inputs[1].shape));
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& left = pass.inputs[0];
    const Array& right = pass.inputs[1];
    const Array& dy = pass.output_gradients[0];
    const auto times = rank_ == 3 ? batch_dot : dot;
    Arrays results(2);
    if (pass.wanted[0]) {
      results[0] = transpose_left_ ? times(right, dy, transpose_right_, true)
                                   : times(dy, right, false, !transpose_right_);
    }
    if (pass.wanted[1]) {
      results[1] = transpose_right_ ? times(dy, left, true, transpose_left_)
                                    : times(left, dy, !transpose_left_, false);
    }
    return results;
  }

 private:
  Product product(const Shape& left, const Shape& right) const {
    const int first = rank_ - 2;
    const int left_depth = transpose_left_ ? 0 : 1;
    const int right_depth = transpose_right_ ? 1 : 0;
    if (left.rank() != rank_ || right.rank() != rank_ || (rank_ == 3 && left[0] != right[0]) ||
        left[first + left_depth] != right[first + right_depth]) {
      reject("cannot multiply ", left, transpose_left_ ? " transposed" : "", " by ", right,
             transpose_right_ ? " transposed" : "", "; each should have ", rank_, " axes");
    }
    return {rank_ == 3 ? left[0] : 1, left[first + 1 - left_depth],
            left[first + left_depth], right[first + 1 - right_depth],
            transpose_left_,          transpose_right_};
  }

  int rank_;
  bool transpose_left_;
  bool transpose_right_;
};

class FullyConnected final : public Operator {
 public:
  explicit FullyConnected(const Attributes& attributes)
      : Operator("FullyConnected"),
        units_(attributes.integer("num_hidden")),
        has_bias_(!attributes.flag("no_bias", false)),
        flattens_(attributes.flag("flatten", true)) {
    if (units_ < 1) reject("num_hidden should be positive");
  }

  std::optional<Shape> parameter_shape(size_t index, const Shape& data) const override {
    return index == 1 ? Shape{units_, as_matrix(data)[1]} : Shape{units_};
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, has_bias_ ? 3 : 2);
    const Shape& data = inputs[0].shape;
    expect_parameters(*this, inputs, {"the weight", "the bias"});
    return {{flattens_ ? Shape{data[0], units_} : data.with(data.rank() - 1, units_)}};
  }

  void forward(const Launch& launch) const override {
    const Shape data = as_matrix(launch.inputs[0].shape);
    multiply(launch, {1, data[0], data[1], units_, false, true});
    if (!has_bias_) return;
    float* y = launch.outputs[0].floats();
    kernels::finish(y, {.bias = launch.inputs[2].floats()}, y, {data[0], units_, 1},
                    launch.cuda_stream());
  }

  Arrays gradient(const Backward& pass) const override {
    const Array x = pass.inputs[0].view(0, {as_matrix(pass.inputs[0].shape())});
    const Array dy = pass.output_gradients[0].reshape({x.shape()[0], units_});
    Arrays results(pass.inputs.size());
    if (pass.wanted[0]) results[0] = dot(dy, pass.inputs[1]).view(0, pass.inputs[0].type());
    if (pass.wanted[1]) results[1] = dot(dy, x, true);
    if (has_bias_ && pass.wanted[2]) results[2] = sum(dy, {0});
    return results;
  }

 private:
  Shape as_matrix(const Shape& data) const {
    const kernels::Axis axis = data.around(flattens_ ? 0 : -1);
    return flattens_ ? Shape{axis.extent, axis.inner} : Shape{axis.outer, axis.extent};
  }

  int64_t units_;
  bool has_bias_;
  bool flattens_;
};

}  // namespace

OperatorTable product_operators() {
  static constexpr OperatorRow kRows[] = {
      {"batch_dot", make_from<Dot, 3>, "transpose_a transpose_b"},
      {"dot", make_from<Dot, 2>, "transpose_a transpose_b"},
      {"FullyConnected", make_from<FullyConnected>, "num_hidden no_bias flatten"},
  };
  return kRows;
}

}  // namespace heddle::runtime
