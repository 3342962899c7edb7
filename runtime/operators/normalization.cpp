// Batch norm and softmax.
#include "kernels/channels.hpp"
#include "kernels/softmax.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"
#include "runtime/operators/fusion.hpp"
#include "runtime/operators/registry.hpp"
#include "runtime/storage/scratch.hpp"

namespace heddle::runtime {
namespace {

class BatchNorm final : public Rewritable {
 public:
  explicit BatchNorm(const Attributes& attributes)
      : Rewritable("BatchNorm", Form::kInPlace),
        epsilon_(attributes.real("eps", 1e-3F)),
        momentum_(attributes.real("momentum", 0.9F)),
        fixed_gamma_(attributes.flag("fix_gamma", true)),
        always_moving_(attributes.flag("use_global_stats", false)),
        axis_(attributes.integer("axis", 1)) {
    if (attributes.flag("output_mean_var", false)) reject("output_mean_var is not supported");
  }

  std::optional<Shape> parameter_shape(size_t /*index*/, const Shape& data) const override {
    return Shape{channels(data).extent};
  }

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 5);
    expect_parameters(*this, inputs, {"gamma", "beta", "the moving mean", "the moving variance"});
    if (inputs[kGamma].shape.size() > INT32_MAX) reject("takes fewer than 2^31 channels");
    return {inputs[kData]};
  }

  bool updates(size_t input, bool training) const override {
    return from_batch(training) && (input == kMean || input == kVariance);
  }

  void forward(const Launch& launch) const override {
    const auto in = launch.inputs;
    const kernels::Axis axis = channels(in[kData].shape);
    if (axis.size() == 0) return;
    with_statistics(launch, from_batch(launch.training), [&](const kernels::Normalization& by) {
      kernels::finish(in[kData].floats(), {.by = by, .beta = in[kBeta].floats()},
                      launch.outputs[0].floats(), axis, launch.cuda_stream());
      if (!from_batch(launch.training)) return;
      kernels::update_average(in[kMean].floats(), by.mean, momentum_, axis.extent,
                              launch.cuda_stream());
      kernels::update_average(in[kVariance].floats(), by.variance, momentum_, axis.extent,
                              launch.cuda_stream());
    });
  }

  std::optional<Fusion> as_fusion(const Types& inputs) const override {
    return Fusion{.normalization = {{epsilon_, fixed_gamma_}},
                  .channel_axis = inputs[kData].shape.axis(axis_)};
  }

  // Computes the batch statistics again rather than keep them.
  Arrays gradient(const Backward& pass) const override {
    const Array& x = pass.inputs[kData];
    if (x.size() == 0) return {};
    Arrays inputs = pass.inputs;
    inputs.push_back(pass.output_gradients[0]);
    Arrays results;
    for (const size_t input : {kData, kGamma, kBeta}) {
      results.push_back(Array::unwritten(x.runtime(), x.device(), pass.inputs[input].type()));
    }
    push_launch(name(), inputs, results,
                [self = *this, batch = from_batch(pass.training)](const Launch& launch) {
                  self.with_statistics(launch, batch, [&](const kernels::Normalization& by) {
                    const auto out = launch.outputs;
                    kernels::normalize_gradient(
                        launch.inputs[kData].floats(), launch.inputs.back().floats(), by, batch,
                        out[kData].floats(), out[kGamma].floats(), out[kBeta].floats(),
                        self.channels(out[kData].shape), launch.cuda_stream());
                  });
                });
    if (fixed_gamma_) results[kGamma] = {};
    return results;
  }

 private:
  enum Input : size_t { kData, kGamma, kBeta, kMean, kVariance };

  bool from_batch(bool training) const { return training && !always_moving_; }
  kernels::Axis channels(const Shape& data) const { return data.around(axis_); }

  void with_statistics(const Launch& launch, bool batch,
                       const std::function<void(const kernels::Normalization&)>& use) const {
    const auto in = launch.inputs;
    const float* gamma = fixed_gamma_ ? nullptr : in[kGamma].floats();
    if (!batch) return use({in[kMean].floats(), in[kVariance].floats(), gamma, epsilon_});
    const kernels::Axis axis = channels(in[kData].shape);
    const Scratch::Lease lease(launch.scratch, 2 * in[kMean].bytes(), launch.stream);
    auto* mean = lease.at<float>();
    float* variance = mean + axis.extent;
    kernels::channel_moments(in[kData].floats(), mean, variance, axis, launch.cuda_stream());
    use({mean, variance, gamma, epsilon_});
  }

  float epsilon_;
  float momentum_;
  bool fixed_gamma_;
  bool always_moving_;
  int64_t axis_;
};

class Softmax final : public Operator {
 public:
  // With no axis, it runs over all axes but the first.
  Softmax(std::optional<int64_t> axis, float temperature, bool logarithm)
      : Operator("softmax"), axis_(axis), scale_(1 / temperature), logarithm_(logarithm) {}

  Types infer(const Types& inputs) const override {
    expect_floats(inputs, 1);
    lines(inputs[0].shape);
    return inputs;
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    kernels::softmax(x.floats(), launch.outputs[0].floats(), lines(x.shape), scale_, logarithm_,
                     launch.cuda_stream());
  }

  Arrays gradient(const Backward& pass) const override {
    const kernels::Axis axis = lines(pass.inputs[0].shape());
    const Array y = pass.outputs[0].reshape({axis.outer, axis.extent, axis.inner});
    const Array dy = pass.output_gradients[0].view(0, y.type());
    Array dx = logarithm_ ? dy - exp(y) * sum(dy, {1}, true) : y * (dy - sum(dy * y, {1}, true));
    if (scale_ != 1) dx = dx * scale_;
    return {dx.view(0, pass.inputs[0].type())};
  }

 private:
  kernels::Axis lines(const Shape& shape) const {
    const kernels::Axis axis = shape.around(axis_.value_or(0));
    return axis_ ? axis : kernels::Axis{axis.extent, axis.inner, 1};
  }

  std::optional<int64_t> axis_;
  float scale_;
  bool logarithm_;
};

template <bool kLogarithm>
OperatorPtr along_axis(const Attributes& attributes) {
  return std::make_shared<Softmax>(attributes.integer("axis", -1),
                                   attributes.real("temperature", 1), kLogarithm);
}

// As a prediction only: the label, and the loss gradient that MXNet makes from it, are left out.
OperatorPtr softmax_output(const Attributes& attributes) {
  std::optional<int64_t> axis;
  if (attributes.flag("preserve_shape", false)) axis = -1;
  if (attributes.flag("multi_output", false)) axis = 1;
  return std::make_shared<Softmax>(axis, 1, false);
}

OperatorPtr softmax_activation(const Attributes& attributes) {
  std::optional<int64_t> axis;
  if (attributes.choice("mode", {"instance", "channel"}) == 1) axis = 1;
  return std::make_shared<Softmax>(axis, 1, false);
}

}  // namespace

OperatorTable normalization_operators() {
  static constexpr OperatorRow kRows[] = {
      {"BatchNorm BatchNorm_v1 CuDNNBatchNorm _npx_batch_norm", make_from<BatchNorm>,
       "eps momentum fix_gamma use_global_stats axis output_mean_var"},
      {"softmax _npx_softmax", along_axis<false>, "axis temperature"},
      {"log_softmax _npx_log_softmax", along_axis<true>, "axis temperature"},
      {"SoftmaxOutput Softmax", softmax_output, "preserve_shape multi_output"},
      {"SoftmaxActivation", softmax_activation, "mode"},
  };
  return kRows;
}

}  // namespace heddle::runtime
