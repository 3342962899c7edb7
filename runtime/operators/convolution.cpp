// Two-dimensional convolution, with groups and dilation.
#include "kernels/channels.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/fusion.hpp"
#include "runtime/operators/images.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

class Convolution final : public Rewritable {
 public:
  explicit Convolution(const Attributes& attributes)
      : Rewritable("Convolution"),
        layout_(attributes),
        kernel_(read_pair(attributes, "kernel", 1, false)),
        filters_(attributes.integer("num_filter")),
        has_bias_(!attributes.flag("no_bias", false)) {
    const int64_t groups = attributes.integer("num_group", 1);
    if (filters_ < 1 || filters_ > INT32_MAX || groups < 1 || filters_ % groups != 0) {
      reject("cannot divide ", filters_, " filters into ", groups, " groups");
    }
    geometry_ = {read_pair(attributes, "stride", 1), read_pair(attributes, "pad", 0),
                 read_pair(attributes, "dilate", 1), static_cast<int>(groups),
                 layout_.channels_last};
  }

  std::optional<Shape> parameter_shape(size_t index, const Shape& data) const override {
    layout_.check(data);
    const int64_t channels = data[layout_.channel_axis()];
    if (channels == 0 || channels % geometry_.groups != 0) {
      reject("cannot divide ", channels, " channels into ", geometry_.groups, " groups");
    }
    if (index != 1) return Shape{filters_};
    return layout_.shape(filters_, channels / geometry_.groups, kernel_[0], kernel_[1]);
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, has_bias_ ? 3 : 2);
    expect_parameters(*this, inputs, {"the weight", "the bias"});
    const Shape& data = inputs[0].shape;
    const Shape result =
        layout_.shape(data[0], filters_, output_side(data, 0), output_side(data, 1));
    for (const Shape& shape : {data, inputs[1].shape, result}) {
      if (shape.size() > INT32_MAX) reject("cuDNN takes fewer than 2^31 elements, not ", shape);
    }
    return {{result}};
  }

  void forward(const Launch& launch) const override {
    const Tensor& y = launch.outputs[0];
    if (y.shape.size() == 0) return;
    convolve(launch, ConvolutionPass::kForward, geometry_, launch.inputs[0], launch.inputs[1], y);
    if (!has_bias_) return;
    kernels::finish(y.floats(), {.bias = launch.inputs[2].floats()}, y.floats(),
                    y.shape.around(layout_.channel_axis()), launch.cuda_stream());
  }

  std::optional<Fusion> as_fusion(const Types& /*inputs*/) const override {
    return Fusion{
        .convolution = geometry_, .adds_bias = has_bias_, .channel_axis = layout_.channel_axis()};
  }

  Arrays gradient(const Backward& pass) const override {
    const Array& x = pass.inputs[0];
    const Array& weight = pass.inputs[1];
    const Array& dy = pass.output_gradients[0];
    Arrays results(pass.inputs.size());
    if (dy.size() == 0) return results;
    if (pass.wanted[0]) {
      results[0] = compute(name(), {dy, weight}, x.type(), [as = geometry_](const Launch& launch) {
        convolve(launch, ConvolutionPass::kDataGradient, as, launch.outputs[0], launch.inputs[1],
                 launch.inputs[0]);
      });
    }
    if (pass.wanted[1]) {
      results[1] = compute(name(), {dy, x}, weight.type(), [as = geometry_](const Launch& launch) {
        convolve(launch, ConvolutionPass::kWeightGradient, as, launch.inputs[1], launch.outputs[0],
                 launch.inputs[0]);
      });
    }
    if (has_bias_ && pass.wanted[2]) {
      results[2] = sum(dy, {0, layout_.side_axis(0), layout_.side_axis(1)});
    }
    return results;
  }

 private:
  int64_t output_side(const Shape& data, int side) const {
    const int64_t padded = data[layout_.side_axis(side)] + 2 * int64_t{geometry_.padding[side]};
    const int64_t reach = int64_t{geometry_.dilation[side]} * (kernel_[side] - 1) + 1;
    if (reach > padded) reject("a kernel that spans ", reach, " does not fit into ", data);
    return (padded - reach) / geometry_.stride[side] + 1;
  }

  ImageLayout layout_;
  std::array<int, 2> kernel_;
  int64_t filters_;
  bool has_bias_;
  ConvolutionGeometry geometry_{};
};

}  // namespace

OperatorTable convolution_operators() {
  static constexpr OperatorRow kRows[] = {
      {"Convolution Convolution_v1 _npx_convolution", make_from<Convolution>,
       "kernel stride pad dilate num_filter num_group no_bias layout"}};
  return kRows;
}

}  // namespace heddle::runtime
