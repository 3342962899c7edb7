// Sum, mean, maximum and minimum over any axes: one pass for each run of neighbouring ones.
#include <algorithm>
#include <bitset>

#include "kernels/reduce.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/storage/scratch.hpp"

namespace heddle::runtime {
namespace {

using kernels::Reduction;

class Reduce final : public Operator {
 public:
  Reduce(const Attributes& attributes, Reduction reduction, bool averages = false)
      : Operator(averages ? "mean" : kNames.at(static_cast<size_t>(reduction))),
        reduction_(reduction),
        averages_(averages),
        axes_(attributes.integers("axis")),
        keep_axes_(attributes.flag("keepdims", false)),
        exclude_(attributes.flag("exclude", false)) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    const Shape& shape = inputs[0].shape;
    const Extents extents = reduced_extents(shape, keep_axes_);
    if (reduction_ != Reduction::kSum && shape.size() == 0 && Shape(extents).size() > 0) {
      reject("an empty axis has no greatest or least element");
    }
    return {{extents.empty() ? Shape{1} : Shape(extents)}};
  }

  size_t workspace(const Types& inputs) const override { return plan(inputs[0].shape).bytes; }

  void forward(const Launch& launch) const override {
    const Plan steps = plan(launch.inputs[0].shape);
    const Scratch::Lease lease(launch.scratch, steps.bytes, launch.stream);
    const float* in = launch.inputs[0].floats();
    for (const Pass& pass : steps.passes) {
      const bool last = &pass == &steps.passes.back();
      float* out = last ? launch.outputs[0].floats() : lease.at<float>(pass.result);
      const float scale = averages_ ? 1 / static_cast<float>(pass.axis.extent) : 1;
      kernels::reduce(reduction_, in, out, pass.axis, scale, lease.at<float>(pass.scratch),
                      launch.cuda_stream());
      in = out;
    }
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& x = pass.inputs[0];
    if (x.size() == 0) return {};
    const Extents kept = reduced_extents(x.shape(), true);
    const Array dy = pass.output_gradients[0].reshape(kept);
    // Every element that ties for the extreme gets the whole gradient.
    if (reduction_ != Reduction::kSum) return {equal(x, pass.outputs[0].reshape(kept)) * dy};
    const int64_t count = x.size() / dy.size();
    return {broadcast_to(averages_ ? dy / static_cast<float>(count) : dy, x.shape())};
  }

 private:
  static constexpr std::array kNames = {"sum", "max", "min"};

  struct Pass {
    kernels::Axis axis;
    size_t scratch = 0;  // Offsets into the workspace.
    size_t result = 0;
  };

  struct Plan {
    std::vector<Pass> passes;
    size_t bytes = 0;
  };

  std::bitset<Shape::kMaxRank> reduced_axes(const Shape& shape) const {
    std::bitset<Shape::kMaxRank> reduced;
    for (const int64_t axis : axes_) {
      if (reduced[shape.axis(axis)]) reject("axis ", axis, " is named twice");
      reduced.set(shape.axis(axis));
    }
    return axes_.empty() || exclude_ ? ~reduced : reduced;
  }

  Extents reduced_extents(const Shape& shape, bool keep_axes) const {
    const auto reduced = reduced_axes(shape);
    Extents extents;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!reduced[axis] || keep_axes) extents.push_back(reduced[axis] ? 1 : shape[axis]);
    }
    return extents;
  }

  Plan plan(const Shape& shape) const {
    const auto reduced = reduced_axes(shape);
    Plan result;
    int64_t inner = 1;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (!reduced[axis]) {
        inner *= shape[axis];
        continue;
      }
      if (result.passes.empty() || result.passes.back().axis.inner != inner) {
        result.passes.push_back({{.inner = inner}});
      }
      result.passes.back().axis.extent *= shape[axis];
      result.passes.back().axis.outer = shape.around(axis).outer;
    }
    if (result.passes.empty()) result.passes.push_back({{.inner = shape.size()}});
    WorkspaceLayout layout;
    for (Pass& pass : result.passes) {
      pass.scratch = layout.add(kernels::reduce_scratch(pass.axis), sizeof(float));
      if (&pass == &result.passes.back()) break;
      pass.result = layout.add(pass.axis.outer * pass.axis.inner, sizeof(float));
    }
    result.bytes = layout.bytes();
    return result;
  }

  Reduction reduction_;
  bool averages_;
  Extents axes_;
  bool keep_axes_;
  bool exclude_;
};

}  // namespace

OperatorTable reduction_operators() {
  static constexpr OperatorRow kRows[] = {
      {"sum sum_axis", make_from<Reduce, Reduction::kSum>, "axis keepdims exclude"},
      {"mean", make_from<Reduce, Reduction::kSum, true>, "axis keepdims exclude"},
      {"max max_axis", make_from<Reduce, Reduction::kMax>, "axis keepdims exclude"},
      {"min min_axis", make_from<Reduce, Reduction::kMin>, "axis keepdims exclude"},
  };
  return kRows;
}

}  // namespace heddle::runtime
