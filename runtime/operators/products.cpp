// Matrix products.
#include "kernels/outer_product.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

class BatchDot final : public Operator {
 public:
  explicit BatchDot(const Attributes& attributes)
      : Operator("batch_dot"),
        transpose_left_(attributes.flag("transpose_a", false)),
        transpose_right_(attributes.flag("transpose_b", false)) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 2);
    const Shape& left = inputs[0].shape;
    const Shape& right = inputs[1].shape;
    if (left.rank() != 3 || right.rank() != 3 || left[0] != right[0] ||
        left[transpose_left_ ? 1 : 2] != right[transpose_right_ ? 2 : 1]) {
      reject("cannot multiply ", left, " by ", right);
    }
    if (left[transpose_left_ ? 1 : 2] != 1) reject("the inner size must be 1");
    return {{{left[0], left[transpose_left_ ? 2 : 1], right[transpose_right_ ? 1 : 2]}}};
  }

  void forward(const Launch& launch) const override {
    const Tensor& out = launch.outputs[0];
    kernels::outer_product(launch.inputs[0].floats(), launch.inputs[1].floats(), out.floats(),
                           out.shape[0], out.shape[1], out.shape[2], launch.cuda_stream());
  }

 private:
  bool transpose_left_;
  bool transpose_right_;
};

}  // namespace

OperatorTable product_operators() {
  static constexpr OperatorRow kRows[] = {{"batch_dot", make_from<BatchDot>}};
  return kRows;
}

}  // namespace heddle::runtime
