// Operators that only give an array another shape, or pass it on.
#include <algorithm>

#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/record.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

class View final : public Operator {
 public:
  using Rule = std::function<Shape(const Shape&)>;

  View(const char* name, Rule rule, bool passes_gradient)
      : Operator(name, Form::kView), rule_(std::move(rule)), passes_gradient_(passes_gradient) {}

  Types infer(const Types& inputs) const override {
    expect_count(inputs, 1);
    const Shape& from = inputs[0].shape;
    const Shape to = rule_(from);
    if (to.size() != from.size()) reject("cannot make ", to, " from ", from);
    return {{to, inputs[0].dtype}};
  }

  Arrays gradient(const Backward& pass) const override {
    if (!passes_gradient_) return {};
    return {pass.output_gradients[0].view(0, pass.inputs[0].type())};
  }

 private:
  Rule rule_;
  bool passes_gradient_;
};

OperatorPtr make_view(const char* name, View::Rule rule, bool passes_gradient = true) {
  return std::make_shared<View>(name, std::move(rule), passes_gradient);
}

// Replaces the one -1 among the extents, so that they hold `size` elements.
Shape resolve_unknown(Extents extents, int64_t size) {
  const auto unknown = std::ranges::find(extents, -1);
  if (unknown == extents.end()) return extents;
  *unknown = 1;
  const int64_t known = Shape(extents).size();
  if (known == 0 || size % known != 0) {
    *unknown = -1;
    reject("cannot make ", to_string(extents), " from ", size, " elements");
  }
  *unknown = size / known;
  return extents;
}

// MXNet's codes: 0 keeps an axis, -1 is inferred, -2 keeps all the rest, -3 merges two axes, and
// -4 splits one into the next two numbers.
Shape apply_codes(const Extents& codes, const Shape& from) {
  Extents extents;
  int next = 0;
  const auto consume = [&] { return from[next++]; };
  for (size_t at = 0; at < codes.size(); ++at) {
    if (codes[at] == 0) {
      extents.push_back(consume());
    } else if (codes[at] == -2) {
      while (next < from.rank()) extents.push_back(consume());
    } else if (codes[at] == -3) {
      const int64_t first = consume();
      extents.push_back(first * consume());
    } else if (codes[at] == -4 && at + 2 < codes.size()) {
      const Shape halves = resolve_unknown({codes[at + 1], codes[at + 2]}, consume());
      extents.insert(extents.end(), halves.begin(), halves.end());
      at += 2;
    } else {
      extents.push_back(codes[at]);
      ++next;
    }
  }
  return resolve_unknown(extents, from.size());
}

OperatorPtr reshape_by_codes(const Attributes& attributes) {
  if (attributes.flag("reverse", false)) reject("reverse=True is not supported");
  return make_view("Reshape", [codes = attributes.integers("shape")](const Shape& from) {
    return apply_codes(codes, from);
  });
}

OperatorPtr flatten(const Attributes& /*attributes*/) {
  return make_view("Flatten", [](const Shape& from) {
    const kernels::Axis first = from.around(0);
    return Shape{first.extent, first.inner};
  });
}

OperatorPtr expand_dims(const Attributes& attributes) {
  return make_view("expand_dims", [axis = attributes.integer("axis")](const Shape& from) {
    Extents extents = from.extents();
    extents.insert(extents.begin() + Shape(Extents(from.rank() + 1, 1)).axis(axis), 1);
    return Shape(extents);
  });
}

OperatorPtr squeeze(const Attributes& attributes) {
  return make_view("squeeze", [axes = attributes.integers("axis")](const Shape& from) {
    Extents extents = from.extents();
    if (axes.empty()) std::erase(extents, 1);
    for (const int64_t axis : axes) extents[from.axis(axis)] = -1;
    std::erase(extents, -1);
    return extents.empty() ? Shape{1} : Shape(extents);
  });
}

template <bool kPassesGradient>
OperatorPtr identity(const Attributes& /*attributes*/) {
  return make_view("identity", std::identity(), kPassesGradient);
}

// The identity, except in training, where each call draws a mask of its own.
class Dropout final : public Operator {
 public:
  explicit Dropout(const Attributes& attributes)
      : Operator("Dropout", Form::kComposite),
        rate_(attributes.real("p", 0.5F)),
        always_(attributes.choice("mode", {"training", "always"}) == 1),
        shared_axes_(attributes.integers("axes")) {
    if (!(rate_ >= 0 && rate_ < 1)) reject("p should be at least 0 and less than 1");
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    return inputs;
  }

  Form form(bool training) const override {
    return (training || always_) && rate_ > 0 ? Form::kComposite : Form::kView;
  }

  Arrays push(const Arrays& inputs, const Types& /*outputs*/) const override {
    const Array& x = inputs[0];
    Shape shape = x.shape();
    for (const int64_t axis : shared_axes_) shape = shape.with(axis, 1);
    const Array kept = greater(uniform(x.runtime(), shape, 0, 1, x.device()),
                               full(x.runtime(), {}, rate_, x.device()));
    return {x * (kept / (1 - rate_))};
  }

  Arrays gradient(const Backward& pass) const override { return pass.output_gradients; }

 private:
  float rate_;
  bool always_;
  Extents shared_axes_;
};

}  // namespace

OperatorTable view_operators() {
  static constexpr OperatorRow kRows[] = {
      {"Reshape reshape", reshape_by_codes, "shape reverse"},
      {"Flatten flatten", flatten},
      {"expand_dims", expand_dims, "axis"},
      {"squeeze", squeeze, "axis"},
      {"identity _copy", identity<true>},
      {"BlockGrad stop_gradient", identity<false>},
      {"Dropout", make_from<Dropout>, "p mode axes"},
  };
  return kRows;
}

Array Array::reshape(const Extents& extents) const {
  const auto rule = [extents](const Shape& from) { return resolve_unknown(extents, from.size()); };
  return invoke(make_view("reshape", rule), {*this})[0];
}

Array Array::detach() const {
  return this_mode.tracer != nullptr ? call("BlockGrad", {*this}) : with_origin({});
}

Array Array::rows(int64_t begin, int64_t end) const {
  const kernels::Axis first = shape().around(0);
  if (begin < 0 || begin > end || end > first.extent) {
    reject("an array of ", shape(), " has no rows from ", begin, " to ", end);
  }
  // A slice has the same values, and a gradient.
  if (this_mode.tracer != nullptr || (this_mode.recording && wants_gradient(*this))) {
    return slice_axis(*this, 0, begin, end);
  }
  chunk();  // Throws if it is undefined.
  return view(begin * first.inner * size_of(dtype()), {shape().with(0, end - begin), dtype()});
}

}  // namespace heddle::runtime
