#include "runtime/operators/fusion.hpp"

#include "kernels/channels.hpp"

namespace heddle::runtime {
namespace {

// `inputs` are those that follow the data and the weight.
kernels::Epilogue epilogue_of(const Fusion& fusion, std::span<const Tensor> inputs) {
  auto next = [input = inputs.begin()]() mutable { return input++->floats(); };
  kernels::Epilogue epilogue{.rectifies = fusion.rectifies};
  if (fusion.adds_bias) epilogue.bias = next();
  if (fusion.normalization) {
    const float* gamma = next();
    epilogue.by.gamma = fusion.normalization->fixed_gamma ? nullptr : gamma;
    epilogue.beta = next();
    epilogue.by.mean = next();
    epilogue.by.variance = next();
    epilogue.by.epsilon = fusion.normalization->epsilon;
  }
  if (fusion.adds) epilogue.addend = next();
  return epilogue;
}

class Fused final : public Rewritable {
 public:
  Fused(const Fusion& fusion, const Type& result)
      : Rewritable("fused operators", fusion.convolution ? Form::kKernel : Form::kInPlace),
        fusion_(fusion),
        result_(result) {}

  Types infer(const Types& /*inputs*/) const override { return {result_}; }
  std::optional<Fusion> as_fusion(const Types& /*inputs*/) const override { return fusion_; }

  OperatorPtr for_channels_last(const Types& /*inputs*/) const override {
    const Shape& shape = result_.shape;
    if (fusion_.convolution || fusion_.channel_axis != 1 || shape.rank() != 4) return nullptr;
    Fusion twin = fusion_;
    twin.channel_axis = 3;
    return make_fused(twin, {{shape[0], shape[2], shape[3], shape[1]}});
  }

  void forward(const Launch& launch) const override {
    const auto in = launch.inputs;
    const Tensor& y = launch.outputs[0];
    const auto& geometry = fusion_.convolution;
    const kernels::Epilogue epilogue = epilogue_of(fusion_, in.subspan(geometry ? 2 : 1));
    if (geometry) {
      if (convolve_and_finish(launch, *geometry, in[0], in[1], epilogue, y)) return;
      convolve(launch, ConvolutionPass::kForward, *geometry, in[0], in[1], y);
    }
    kernels::finish((geometry ? y : in[0]).floats(), epilogue, y.floats(),
                    y.shape.around(fusion_.channel_axis), launch.cuda_stream());
  }

 private:
  Fusion fusion_;
  Type result_;
};

class Folding final : public Operator {
 public:
  explicit Folding(const Fusion& fusion)
      : Operator("folded weights"),
        fusion_{.adds_bias = fusion.adds_bias, .normalization = fusion.normalization},
        channels_last_(fusion.channel_axis == 3) {}

  Types infer(const Types& inputs) const override {
    const Shape& weight = inputs[0].shape;
    return {{channels_last_ ? weight : Shape{weight[0], weight[2], weight[3], weight[1]}},
            {{weight[0]}}};
  }

  void forward(const Launch& launch) const override {
    const Tensor& weight = launch.inputs[0];
    const kernels::Axis filters = weight.shape.around(channels_last_ ? 0 : 1);
    kernels::fold(weight.floats(), epilogue_of(fusion_, launch.inputs.subspan(1)),
                  launch.outputs[0].floats(), launch.outputs[1].floats(),
                  channels_last_ ? kernels::Axis{filters.extent, filters.inner, 1} : filters,
                  launch.cuda_stream());
  }

 private:
  Fusion fusion_;
  bool channels_last_;
};

}  // namespace

bool Fusion::append(const Fusion& next) {
  if (rectifies || next.convolution || (adds && next.adds)) return false;
  if (next.normalization) {
    if (normalization || adds || next.channel_axis != channel_axis) return false;
    normalization = next.normalization;
  }
  adds = adds || next.adds;
  rectifies = next.rectifies;
  return true;
}

OperatorPtr make_fused(const Fusion& fusion, const Type& result) {
  return std::make_shared<Fused>(fusion, result);
}

OperatorPtr make_folding(const Fusion& fusion) {
  return std::make_shared<Folding>(fusion);
}

}  // namespace heddle::runtime
