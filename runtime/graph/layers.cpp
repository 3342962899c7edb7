#include "runtime/graph/layers.hpp"

#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

class Layer final : public Block {
 public:
  Layer(OperatorPtr op, const std::vector<std::string>& names) : op_(std::move(op)) {
    for (const std::string& name : names) weights_.push_back(add_parameter(name));
  }

 private:
  Arrays forward(const Arrays& inputs) override {
    if (inputs.empty()) reject(op_->name(), ": got no input");
    Arrays all = inputs;
    for (const ParameterPtr& weight : weights_) {
      const auto shape = op_->parameter_shape(all.size(), inputs[0].shape());
      all.push_back(shape ? weight->value(*shape) : weight->value());
    }
    return invoke(op_, all);
  }

  OperatorPtr op_;
  std::vector<ParameterPtr> weights_;
};

class FunctionBlock final : public Block {
 public:
  FunctionBlock(std::function<Arrays(const Arrays&)> code, const std::vector<BlockPtr>& children)
      : code_(std::move(code)) {
    for (const BlockPtr& child : children) add_child(child);
  }

 private:
  Arrays forward(const Arrays& inputs) override { return code_(inputs); }

  std::function<Arrays(const Arrays&)> code_;
};

std::string square(int64_t side) {
  return to_string(Extents{side, side});
}

}  // namespace

BlockPtr layer(std::string_view op, const Attributes& attributes,
               const std::vector<std::string>& parameters) {
  return std::make_shared<Layer>(make_operator(op, attributes), parameters);
}

BlockPtr dense(int64_t units) {
  return layer("FullyConnected", {{"num_hidden", text(units)}}, {"weight", "bias"});
}

BlockPtr convolution(int64_t filters, int64_t kernel, int64_t stride, int64_t padding) {
  return layer("Convolution",
               {{"num_filter", text(filters)},
                {"kernel", square(kernel)},
                {"stride", square(stride)},
                {"pad", square(padding)}},
               {"weight", "bias"});
}

BlockPtr batch_norm() {
  return layer("BatchNorm", {{"eps", "1e-5"}, {"fix_gamma", "False"}},
               {"gamma", "beta", "running_mean", "running_var"});
}

BlockPtr activation(const std::string& kind) {
  return layer("Activation", {{"act_type", kind}});
}

BlockPtr pooling(const std::string& kind, int64_t window, int64_t stride) {
  return layer("Pooling",
               {{"pool_type", kind}, {"kernel", square(window)}, {"stride", square(stride)}});
}

BlockPtr global_pooling(const std::string& kind) {
  return layer("Pooling", {{"pool_type", kind}, {"global_pool", "True"}});
}

BlockPtr sequential(const std::vector<BlockPtr>& blocks) {
  return function_block(
      [blocks](const Arrays& inputs) {
        Arrays arrays = inputs;
        for (const BlockPtr& block : blocks) arrays = block->run(arrays);
        return arrays;
      },
      blocks);
}

BlockPtr function_block(std::function<Arrays(const Arrays&)> code,
                        const std::vector<BlockPtr>& children) {
  return std::make_shared<FunctionBlock>(std::move(code), children);
}

}  // namespace heddle::runtime
