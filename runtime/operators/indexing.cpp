// Operators that move elements about. They take any element type.
#include "kernels/indexing.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/fusion.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

// Where the elements of one array lie within another, dense one.
struct Window {
  explicit Window(const Shape& whole) : extents(whole.extents()), strides(whole.rank()) {
    for (int axis = 0; axis < whole.rank(); ++axis) strides[axis] = whole.around(axis).inner;
  }

  Extents extents;
  Extents strides;
  int64_t start = 0;
};

enum class Direction : uint8_t { kOutOfWindow, kIntoWindow };

void copy_window(const Window& window, const Tensor& whole, const Tensor& part, Direction direction,
                 cudaStream_t stream) {
  const int64_t words = size_of(whole.dtype) / 4;
  const bool out = direction == Direction::kOutOfWindow;
  kernels::Walk walk;
  walk.add_outer(words, 1, 1);
  for (size_t axis = window.extents.size(); axis-- > 0;) {
    const int64_t sparse = window.strides[axis] * words;
    walk.add_outer(window.extents[axis], out ? sparse : walk.size, out ? walk.size : sparse);
  }
  void* first = whole.floats() + window.start * words;
  kernels::copy_strided(out ? first : part.data, out ? part.data : first, walk, stream);
}

// An operator whose output is a window on its input.
class Windowed : public Operator {
 public:
  using Operator::Operator;

  Types infer(const Types& inputs) const override {
    expect_count(inputs, 1);
    return {{window(inputs[0].shape).extents, inputs[0].dtype}};
  }

  void forward(const Launch& launch) const override {
    copy_window(window(launch.inputs[0].shape), launch.inputs[0], launch.outputs[0],
                Direction::kOutOfWindow, launch.cuda_stream());
  }

  Arrays gradient(const Backward& pass) const override {
    const Type& x = pass.inputs[0].type();
    return {compute(name(), pass.output_gradients, x, [at = window(x.shape)](const Launch& launch) {
      const Tensor& dx = launch.outputs[0];
      if (dx.shape.size() > launch.inputs[0].shape.size()) {
        kernels::fill(dx.floats(), 0, dx.shape.size(), launch.cuda_stream());
      }
      copy_window(at, dx, launch.inputs[0], Direction::kIntoWindow, launch.cuda_stream());
    })};
  }

 private:
  virtual Window window(const Shape& input) const = 0;
};

// As Python's begin:end:step.
void narrow(Window& window, int axis, std::optional<int64_t> begin, std::optional<int64_t> end,
            int64_t step) {
  if (step == 0 || step == INT64_MIN) reject("a step cannot be ", step);
  const int64_t extent = window.extents[axis];
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto place = [&](int64_t position) {
    return std::clamp(position < 0 ? position + extent : position, lowest, extent + lowest);
  };
  const int64_t first = begin ? place(*begin) : (step > 0 ? 0 : extent - 1);
  const int64_t last = end ? place(*end) : (step > 0 ? extent : -1);
  const int64_t span = std::max<int64_t>(step > 0 ? last - first : first - last, 0);
  window.extents[axis] = kernels::divide_up(span, std::abs(step));
  if (span > 0) window.start += first * window.strides[axis];
  if (window.extents[axis] > 1) window.strides[axis] *= step;
}

class Slice final : public Windowed {
 public:
  explicit Slice(const Attributes& attributes)
      : Windowed("slice"),
        begin_(attributes.optional_integers("begin")),
        end_(attributes.optional_integers("end")),
        step_(attributes.optional_integers("step")) {
    if (end_.size() != begin_.size() || step_.size() > begin_.size()) {
      reject("begin, end and step should be equally long");
    }
    step_.resize(begin_.size());
  }

 private:
  Window window(const Shape& input) const override {
    Window result(input);
    for (int axis = 0; axis < std::ssize(begin_); ++axis) {
      narrow(result, input.axis(axis), begin_[axis], end_[axis], step_[axis].value_or(1));
    }
    return result;
  }

  std::vector<std::optional<int64_t>> begin_;
  std::vector<std::optional<int64_t>> end_;
  std::vector<std::optional<int64_t>> step_;
};

class SliceAxis final : public Windowed {
 public:
  explicit SliceAxis(const Attributes& attributes)
      : Windowed("slice_axis"),
        axis_(attributes.integer("axis")),
        begin_(attributes.integer("begin", 0)),
        end_(attributes.integer("end", INT64_MAX)) {}

 private:
  Window window(const Shape& input) const override {
    Window result(input);
    narrow(result, input.axis(axis_), begin_, end_, 1);
    return result;
  }

  int64_t axis_;
  int64_t begin_;
  int64_t end_;
};

class Transpose final : public Windowed {
 public:
  explicit Transpose(const Attributes& attributes)
      : Windowed("transpose"), axes_(attributes.integers("axes")) {}

 private:
  Window window(const Shape& input) const override {
    Extents all(input.rank());
    std::iota(all.rbegin(), all.rend(), 0);
    Extents order = axes_.empty() ? all : axes_;
    for (int64_t& axis : order) axis = input.axis(axis);
    if (!std::ranges::is_permutation(order, all)) {
      reject(to_string(axes_), " should name each axis of ", input, " once");
    }
    const Window dense(input);
    Window result = dense;
    for (size_t axis = 0; axis < order.size(); ++axis) {
      result.extents[axis] = dense.extents[order[axis]];
      result.strides[axis] = dense.strides[order[axis]];
    }
    return result;
  }

  Extents axes_;
};

class BroadcastTo final : public Windowed {
 public:
  explicit BroadcastTo(const Attributes& attributes)
      : Windowed("broadcast_to"), shape_(attributes.integers("shape")), zero_keeps_(true) {}
  explicit BroadcastTo(const Shape& shape) : Windowed("broadcast_to"), shape_(shape) {}

  Arrays gradient(const Backward& pass) const override {
    return {sum_to(pass.output_gradients[0], pass.inputs[0].shape())};
  }

 private:
  Window window(const Shape& input) const override {
    if (input.rank() > shape_.rank()) reject("cannot broadcast ", input, " to ", shape_);
    Window result(input);
    result.extents.insert(result.extents.begin(), shape_.rank() - input.rank(), 1);
    result.strides.insert(result.strides.begin(), shape_.rank() - input.rank(), 0);
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      if ((zero_keeps_ && shape_[axis] == 0) || shape_[axis] == result.extents[axis]) continue;
      if (result.extents[axis] != 1) reject("cannot broadcast ", input, " to ", shape_);
      result.extents[axis] = shape_[axis];
      result.strides[axis] = 0;
    }
    return result;
  }

  Shape shape_;
  bool zero_keeps_ = false;  // MXNet writes 0 for an axis that stays as it is.
};

// Concatenates along an axis, which stacking first adds.
class Join final : public Rewritable {
 public:
  Join(const Attributes& attributes, bool stacks)
      : Rewritable(stacks ? "stack" : "Concat"),
        stacks_(stacks),
        axis_(stacks ? attributes.integer("axis", 0)
                     : attributes.integer("dim", attributes.integer("axis", 1))) {
    if (attributes.is_none("dim") || attributes.is_none("axis")) {
      reject("an axis of None is not supported; flatten the inputs first");
    }
  }

  Types infer(const Types& inputs) const override {
    const Shape first = as_part(inputs[0].shape);
    const int axis = first.axis(axis_);
    Shape joined = first.with(axis, 0);
    for (const Type& input : inputs) {
      const Shape part = as_part(input.shape);
      if (input.dtype != inputs[0].dtype || part.rank() != first.rank() ||
          part.with(axis, 0) != first.with(axis, 0)) {
        reject("cannot join ", inputs[0], " and ", input, " along axis ", axis);
      }
      joined = joined.with(axis, joined[axis] + part[axis]);
    }
    return {{joined, inputs[0].dtype}};
  }

  OperatorPtr for_channels_last(const Types& inputs) const override {
    if (stacks_ || inputs[0].shape.axis(axis_) != 1) return nullptr;
    return std::make_shared<Join>(Attributes{{"dim", "3"}}, false);
  }

  void forward(const Launch& launch) const override {
    const Tensor& out = launch.outputs[0];
    const int axis = out.shape.axis(axis_);
    Window window(out.shape);
    for (const Tensor& input : launch.inputs) {
      window.extents[axis] = stacks_ ? 1 : input.shape[axis];
      copy_window(window, out, input, Direction::kIntoWindow, launch.cuda_stream());
      window.start += window.extents[axis] * window.strides[axis];
    }
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& dy = pass.output_gradients[0];
    const int axis = dy.shape().axis(axis_);
    Arrays results(pass.inputs.size());
    int64_t begin = 0;
    for (size_t index = 0; index < results.size(); ++index) {
      const Type& input = pass.inputs[index].type();
      const int64_t end = begin + (stacks_ ? 1 : input.shape[axis]);
      if (pass.wanted[index]) results[index] = slice_axis(dy, axis, begin, end).view(0, input);
      begin = end;
    }
    return results;
  }

 private:
  Shape as_part(const Shape& input) const {
    if (!stacks_) return input;
    Extents extents = input.extents();
    extents.insert(extents.begin() + Shape(Extents(input.rank() + 1, 1)).axis(axis_), 1);
    return extents;
  }

  bool stacks_;
  int64_t axis_;
};

class Take final : public Operator {
 public:
  explicit Take(const Attributes& attributes)
      : Operator("take"),
        axis_(attributes.integer("axis", 0)),
        wrap_(attributes.choice("mode", {"clip", "wrap"}) == 1) {}

  Types infer(const Types& inputs) const override {
    expect_count(inputs, 2);
    const Shape& indices = inputs[1].shape;
    Extents extents = inputs[0].shape.extents();
    const auto axis = extents.begin() + inputs[0].shape.axis(axis_);
    if (*axis == 0 && indices.size() > 0) reject("cannot take from an empty axis");
    extents.insert(extents.erase(axis), indices.begin(), indices.end());
    return {{extents, inputs[0].dtype}};
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    const Tensor& indices = launch.inputs[1];
    kernels::Axis axis = x.shape.around(axis_);
    axis.inner *= size_of(x.dtype) / 4;
    kernels::take(x.data, indices.data, launch.outputs[0].data, axis,
                  {indices.dtype, indices.shape.size(), wrap_}, launch.cuda_stream());
  }

  Arrays gradient(const Backward& pass) const override {
    if (!pass.wanted[0]) return {};
    const Shape& shape = pass.inputs[0].shape();
    const kernels::Axis axis = shape.around(axis_);
    const kernels::Positions positions{pass.inputs[1].dtype(), pass.inputs[1].size(), wrap_};
    return {compute(name(), {pass.output_gradients[0], pass.inputs[1]}, {shape},
                    [=](const Launch& launch) {
                      float* dx = launch.outputs[0].floats();
                      kernels::fill(dx, 0, axis.size(), launch.cuda_stream());
                      kernels::take_gradient(launch.inputs[0].floats(), launch.inputs[1].data, dx,
                                             axis, positions, launch.cuda_stream());
                    })};
  }

 private:
  int64_t axis_;
  bool wrap_;
};

}  // namespace

OperatorTable indexing_operators() {
  static constexpr OperatorRow kRows[] = {
      {"slice crop", make_from<Slice>, "begin end step"},
      {"slice_axis", make_from<SliceAxis>, "axis begin end"},
      {"transpose", make_from<Transpose>, "axes"},
      {"broadcast_to", make_from<BroadcastTo>, "shape"},
      {"Concat concat _npi_concatenate", make_from<Join, false>, "dim axis"},
      {"stack", make_from<Join, true>, "axis"},
      {"take", make_from<Take>, "axis mode"},
  };
  return kRows;
}

Array broadcast_to(const Array& x, const Shape& shape) {
  return invoke(std::make_shared<BroadcastTo>(shape), {x})[0];
}

}  // namespace heddle::runtime
