// The functions that go through the registry.
#include "runtime/operators/functions.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

Array generate(const char* name, Runtime& runtime, const Shape& shape, Device device,
               std::function<void(const Launch&)> forward) {
  Array made = Array::unwritten(runtime, Device::gpu(device.ordinal()), {shape});
  push_launch(name, {}, {made}, std::move(forward));
  if (device.is_gpu()) return made;
  const ModeGuard untraced({});
  return made.copy_to(device);
}

Array reduce_by(std::string_view op, const Array& x, const Extents& axes, bool keep_axes) {
  return call(op, {x}, {{"axis", to_string(axes)}, {"keepdims", text(keep_axes)}});
}

}  // namespace

Arrays call_for_all_outputs(std::string_view op, const Arrays& inputs,
                            const Attributes& attributes) {
  return invoke(make_operator(op, attributes), inputs);
}

Array call(std::string_view op, const Arrays& inputs, const Attributes& attributes) {
  return call_for_all_outputs(op, inputs, attributes).at(0);
}

Array full(Runtime& runtime, const Shape& shape, float value, Device device) {
  return generate("full", runtime, shape, device, [value](const Launch& launch) {
    const Tensor& out = launch.outputs[0];
    kernels::fill(out.floats(), value, out.shape.size(), launch.cuda_stream());
  });
}

Array zeros(Runtime& runtime, const Shape& shape, Device device) {
  return full(runtime, shape, 0, device);
}

Array uniform(Runtime& runtime, const Shape& shape, float low, float high, Device device,
              std::optional<uint64_t> seed) {
  const uint64_t key = seed ? *seed : runtime.next_seed();
  return generate("uniform", runtime, shape, device, [=](const Launch& launch) {
    const Tensor& out = launch.outputs[0];
    kernels::uniform(out.floats(), out.shape.size(), low, high, key, launch.cuda_stream());
  });
}

Array cast(const Array& x, DType dtype) {
  return call("Cast", {x}, {{"dtype", name_of(dtype)}});
}

Array sum(const Array& x, const Extents& axes, bool keep_axes) {
  return reduce_by("sum", x, axes, keep_axes);
}

Array mean(const Array& x, const Extents& axes, bool keep_axes) {
  return reduce_by("mean", x, axes, keep_axes);
}

Array max(const Array& x, const Extents& axes, bool keep_axes) {
  return reduce_by("max", x, axes, keep_axes);
}

Array min(const Array& x, const Extents& axes, bool keep_axes) {
  return reduce_by("min", x, axes, keep_axes);
}

Array sum_to(const Array& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const int added = x.shape().rank() - shape.rank();
  bool fits = added >= 0;
  Extents axes;
  for (int axis = 0; fits && axis < x.shape().rank(); ++axis) {
    if (axis >= added && shape[axis - added] == x.shape()[axis]) continue;
    fits = axis < added || shape[axis - added] == 1;
    axes.push_back(axis);
  }
  if (!fits) reject("sum_to: ", shape, " does not broadcast to ", x.shape());
  return sum(x, axes).reshape(shape.extents());
}

Array slice(const Array& x, const Extents& begin, const Extents& end) {
  return call("slice", {x}, {{"begin", to_string(begin)}, {"end", to_string(end)}});
}

Array slice_axis(const Array& x, int axis, int64_t begin, int64_t end) {
  return call("slice_axis", {x},
              {{"axis", text(axis)}, {"begin", text(begin)}, {"end", text(end)}});
}

Array transpose(const Array& x, const Extents& axes) {
  return call("transpose", {x}, {{"axes", to_string(axes)}});
}

Array concat(const Arrays& parts, int axis) {
  return call("Concat", parts, {{"dim", text(axis)}});
}

Array stack(const Arrays& parts, int axis) {
  return call("stack", parts, {{"axis", text(axis)}});
}

Array take(const Array& x, const Array& indices, int axis) {
  return call("take", {x, indices}, {{"axis", text(axis)}});
}

Array batch_dot(const Array& left, const Array& right, bool transpose_left, bool transpose_right) {
  return call("batch_dot", {left, right},
              {{"transpose_a", text(transpose_left)}, {"transpose_b", text(transpose_right)}});
}

Array dot(const Array& left, const Array& right, bool transpose_left, bool transpose_right) {
  return call("dot", {left, right},
              {{"transpose_a", text(transpose_left)}, {"transpose_b", text(transpose_right)}});
}

Array softmax(const Array& x, int axis) {
  return call("softmax", {x}, {{"axis", text(axis)}});
}

Array log_softmax(const Array& x, int axis) {
  return call("log_softmax", {x}, {{"axis", text(axis)}});
}

Selection topk(const Array& x, int64_t k, int axis, Pick pick) {
  if (k < 1) reject("topk: k should be positive, and is ", k);
  const Arrays both = call_for_all_outputs("topk", {x},
                                           {{"k", text(k)},
                                            {"axis", text(axis)},
                                            {"is_ascend", text(pick == Pick::kLeast)},
                                            {"ret_typ", "both"},
                                            {"dtype", "int64"}});
  return {both[0], both[1]};
}

}  // namespace heddle::runtime
