#include "properties/workloads/resnet.hpp"

#include <map>

#include "runtime/base/error.hpp"

namespace heddle::workloads {
namespace {

using namespace heddle::runtime;

struct Feature {
  Symbol::Entry entry;
  int64_t channels;
};

class Builder {
 public:
  Symbol build(const std::vector<int>& depths, int64_t width, int64_t classes) {
    Feature x = relu(convolve({symbol_.variable("data"), 3}, width, 7, 2, false), "relu");
    x = apply("Pooling", "pool", x,
              {{"kernel", "(3, 3)"}, {"stride", "(2, 2)"}, {"pad", "(1, 1)"}});
    for (size_t stage = 0; stage < depths.size(); ++stage) {
      prefix_ = text("resnetv10_stage", stage + 1, "_");
      for (int unit = 0; unit < depths[stage]; ++unit) {
        x = bottleneck(x, width << stage, unit == 0 && stage > 0 ? 2 : 1, unit == 0);
      }
    }
    prefix_ = "resnetv10_";
    x = apply("Pooling", "pool", x, {{"pool_type", "avg"}, {"global_pool", "True"}});
    const std::string name = next_name("dense");
    symbol_.outputs = {symbol_.add("FullyConnected", name,
                                   {x.entry, parameter(name + "_weight", {classes, x.channels}),
                                    parameter(name + "_bias", {classes})},
                                   {{"num_hidden", text(classes)}})};
    return std::move(symbol_);
  }

 private:
  std::string next_name(const char* kind) { return text(prefix_, kind, counts_[prefix_ + kind]++); }

  Symbol::Entry parameter(const std::string& name, const Extents& shape) {
    return symbol_.variable(name, {{"__shape__", to_string(shape)}});
  }

  Feature apply(const char* op, const char* kind, Feature x, const Attributes& attributes) {
    return {symbol_.add(op, next_name(kind), {x.entry}, attributes), x.channels};
  }

  Feature relu(Feature x, const char* kind) {
    return apply("Activation", kind, x, {{"act_type", "relu"}});
  }

  // A convolution and its batch norm.
  Feature convolve(Feature x, int64_t filters, int64_t kernel, int64_t stride, bool has_bias) {
    const auto square = [](int64_t side) { return to_string(Extents{side, side}); };
    const std::string name = next_name("conv");
    std::vector inputs = {x.entry,
                          parameter(name + "_weight", {filters, x.channels, kernel, kernel})};
    if (has_bias) inputs.push_back(parameter(name + "_bias", {filters}));
    inputs = {symbol_.add("Convolution", name, inputs,
                          {{"num_filter", text(filters)},
                           {"kernel", square(kernel)},
                           {"stride", square(stride)},
                           {"pad", square(kernel / 2)},
                           {"no_bias", text(!has_bias)}})};
    const std::string norm = next_name("batchnorm");
    for (const char* suffix : {"_gamma", "_beta", "_running_mean", "_running_var"}) {
      inputs.push_back(parameter(norm + suffix, {filters}));
    }
    return {symbol_.add("BatchNorm", norm, inputs, {{"eps", "1e-05"}, {"fix_gamma", "False"}}),
            filters};
  }

  Feature bottleneck(Feature x, int64_t width, int64_t stride, bool projects) {
    Feature body = relu(convolve(x, width, 1, stride, true), "relu");
    body = relu(convolve(body, width, 3, 1, false), "relu");
    body = convolve(body, 4 * width, 1, 1, true);
    if (projects) x = convolve(x, 4 * width, 1, stride, false);
    body.entry = symbol_.add("elemwise_add", next_name("_plus"), {body.entry, x.entry});
    return relu(body, "activation");
  }

  Symbol symbol_;
  std::string prefix_ = "resnetv10_";
  std::map<std::string, int> counts_;
};

}  // namespace

Symbol resnet_v1(const std::vector<int>& depths, int64_t width, int64_t classes) {
  return Builder().build(depths, width, classes);
}

}  // namespace heddle::workloads
