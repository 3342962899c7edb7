// Two-dimensional pooling, over windows or over whole images.
#include "kernels/pooling.hpp"

#include "kernels/reduce.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/operators/fusion.hpp"
#include "runtime/operators/images.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/storage/scratch.hpp"

namespace heddle::runtime {
namespace {

using kernels::Pooling;

class PoolingOperator final : public Rewritable {
 public:
  explicit PoolingOperator(const Attributes& attributes)
      : Rewritable("Pooling"),
        layout_(attributes),
        global_(attributes.flag("global_pool", false)),
        rounds_up_(attributes.choice("pooling_convention", {"valid", "full"}) == 1) {
    const bool counts_padding = attributes.flag("count_include_pad", true);
    const std::array kinds = {Pooling::kMax,
                              counts_padding ? Pooling::kAverage : Pooling::kAverageWithoutPads,
                              Pooling::kSum};
    kind_ = kinds.at(attributes.choice("pool_type", {"max", "avg", "sum"}));
    if (global_) return;
    kernel_ = read_pair(attributes, "kernel", 1, false);
    stride_ = read_pair(attributes, "stride", 1);
    padding_ = read_pair(attributes, "pad", 0);
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    const Shape& data = inputs[0].shape;
    layout_.check(data);
    const Pooling pooling = describe(data);
    return {{layout_.shape(data[0], data[layout_.channel_axis()], pooling.rows.output,
                           pooling.columns.output)}};
  }

  size_t workspace(const Types& inputs) const override {
    return global_ ? kernels::reduce_scratch(pixels(inputs[0].shape)) * sizeof(float) : 0;
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    float* y = launch.outputs[0].floats();
    if (!global_) return kernels::pool(x.floats(), y, describe(x.shape), launch.cuda_stream());
    const kernels::Axis axis = pixels(x.shape);
    const bool averages = kind_ != Pooling::kMax && kind_ != Pooling::kSum;
    const Scratch::Lease lease(launch.scratch, workspace({x}), launch.stream);
    kernels::reduce(kind_ == Pooling::kMax ? kernels::Reduction::kMax : kernels::Reduction::kSum,
                    x.floats(), y, axis, averages ? 1 / static_cast<float>(axis.extent) : 1,
                    lease.at<float>(), launch.cuda_stream());
  }

  OperatorPtr for_channels_last(const Types& /*inputs*/) const override {
    if (layout_.channels_last) return nullptr;
    const auto twin = std::make_shared<PoolingOperator>(*this);
    twin->layout_.channels_last = true;
    return twin;
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& x = pass.inputs[0];
    return {compute(name(), {pass.output_gradients[0], x}, x.type(),
                    [pooling = describe(x.shape())](const Launch& launch) {
                      kernels::pool_gradient(launch.inputs[1].floats(), launch.inputs[0].floats(),
                                             launch.outputs[0].floats(), pooling,
                                             launch.cuda_stream());
                    })};
  }

 private:
  kernels::Axis pixels(const Shape& data) const {
    const kernels::Axis rows = data.around(layout_.side_axis(0));
    const kernels::Axis columns = data.around(layout_.side_axis(1));
    return {rows.outer, rows.extent * columns.extent, columns.inner};
  }

  kernels::Windows windows(const Shape& data, int side) const {
    const auto input = static_cast<int>(data[layout_.side_axis(side)]);
    if (global_) return {input, 1, input, 1, 0};
    const int room = input + 2 * padding_[side] - kernel_[side];
    if (room < 0) reject("a window of ", kernel_[side], " does not fit into ", data);
    const int steps = (room + (rounds_up_ ? stride_[side] - 1 : 0)) / stride_[side];
    return {input, steps + 1, kernel_[side], stride_[side], padding_[side]};
  }

  Pooling describe(const Shape& data) const {
    const kernels::Axis axis = pixels(data);
    return {kind_, axis.outer, windows(data, 0), windows(data, 1), axis.inner};
  }

  ImageLayout layout_;
  bool global_;
  bool rounds_up_;
  Pooling::Kind kind_;
  std::array<int, 2> kernel_{};
  std::array<int, 2> stride_{};
  std::array<int, 2> padding_{};
};

}  // namespace

OperatorTable pooling_operators() {
  static constexpr OperatorRow kRows[] = {
      {"Pooling Pooling_v1 _npx_pooling", make_from<PoolingOperator>,
       "pool_type kernel stride pad global_pool pooling_convention count_include_pad layout"}};
  return kRows;
}

}  // namespace heddle::runtime
