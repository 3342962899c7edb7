// Every gradient against a central difference along one direction.
#include <numeric>

#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

struct GradientCase {
  const char* op;
  Attributes attributes;
  std::vector<Shape> inputs;
  std::vector<int> positive = {};  // Inputs that are moved into (1, 3).
  size_t differentiable = SIZE_MAX;
};

double inner(const Floats& a, const Floats& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void expect_gradient(Runtime& runtime, const GradientCase& one) {
  constexpr float kStep = 2e-3;  // Too small to cross a kink of `scattered` inputs.
  Arrays inputs;
  for (const Shape& shape : one.inputs) {
    inputs.push_back(scattered(runtime, shape, std::ssize(inputs)));
  }
  for (const int index : one.positive) inputs[index] = inputs[index] + 2;
  for (Array& input : inputs) input.attach_gradient();
  const Recording training;
  const Array y = call(one.op, inputs, one.attributes);
  const Floats weights = scattered(y.size(), 5);
  backward(y, {.head_gradients = {Array::from_vector(runtime, weights, y.shape())}});

  for (size_t index = 0; index < std::min(inputs.size(), one.differentiable); ++index) {
    const Floats direction = scattered(inputs[index].size(), 3);
    const auto loss = [&](float step) {
      Arrays moved = inputs;
      moved[index] =
          moved[index] + step * Array::from_vector(runtime, direction, moved[index].shape());
      return inner(call(one.op, moved, one.attributes).to_vector(), weights);
    };
    const double expected = (loss(kStep) - loss(-kStep)) / (2 * kStep);
    EXPECT_NEAR(inner(inputs[index].gradient().to_vector(), direction), expected,
                2e-3 + 5e-3 * std::abs(expected))
        << one.op << ", input " << index;
  }
}

void expect_gradients(const std::vector<GradientCase>& cases) {
  for (const GradientCase& one : cases) {
    with_runtime([&](Runtime& runtime) { expect_gradient(runtime, one); }, 1);
  }
}

TEST(Gradients, Elementwise) {
  std::vector<GradientCase> cases = {
      {"Activation", {{"act_type", "softrelu"}}, {{5}}},
      {"LeakyReLU", {}, {{5}}},
      {"LeakyReLU", {{"act_type", "prelu"}}, {{2, 3, 2}, {3}}},
      {"clip", {{"a_min", "-0.5"}, {"a_max", "0.5"}}, {{5}}},
      {"_div_scalar", {{"scalar", "3"}}, {{5}}},
      {"broadcast_div", {}, {{2, 3}, {3}}, {1}},
      {"add_n", {}, {{3}, {3}}},
  };
  for (const char* op : {"relu", "sigmoid", "tanh", "exp", "square", "abs", "negative"}) {
    cases.push_back({op, {}, {{5}}});
  }
  for (const char* op : {"log", "sqrt", "reciprocal"}) cases.push_back({op, {}, {{5}}, {0}});
  for (const char* op : {"_add", "_sub", "_mul", "_maximum", "_minimum"}) {
    cases.push_back({op, {}, {{2, 1}, {3}}});
  }
  expect_gradients(cases);
}

TEST(Gradients, MovingAndReducing) {
  expect_gradients({
      {"Flatten", {}, {{2, 2, 2}}},
      {"slice", {{"begin", "(1, 3)"}, {"end", "(3, 0)"}, {"step", "(1, -2)"}}, {{3, 4}}},
      {"transpose", {{"axes", "(1, 2, 0)"}}, {{2, 3, 2}}},
      {"broadcast_to", {{"shape", "(2, 0)"}}, {{1, 3}}},
      {"Concat", {}, {{2, 1}, {2, 3}}},
      {"stack", {}, {{3}, {3}}},
      {"take", {}, {{4, 2}, {5}}, {1}, 1},
      {"sum", {{"axis", "1"}}, {{2, 3}}},
      {"mean", {{"axis", "(0, 2)"}}, {{2, 3, 2}}},
      {"max", {{"axis", "0"}}, {{3, 2}}},
      {"softmax", {{"temperature", "0.5"}}, {{2, 3}}},
      {"log_softmax", {{"axis", "0"}}, {{3, 2}}},
      {"topk", {{"k", "2"}, {"axis", "1"}, {"ret_typ", "both"}}, {{2, 4, 2}}},
  });
}

TEST(Gradients, PoolingAndBatchNorm) {
  const std::vector<Shape> normalized = {{2, 3, 4}, {3}, {3}, {3}, {3}};
  std::vector<GradientCase> cases = {
      {"BatchNorm", {{"fix_gamma", "False"}}, normalized, {4}, 3},
      {"BatchNorm", {{"use_global_stats", "True"}}, normalized, {4}, 3},
  };
  for (const char* layout : {"NCHW", "NHWC"}) {
    for (const char* type : {"max", "avg"}) {
      for (const char* global : {"False", "True"}) {
        cases.push_back({"Pooling",
                         {{"layout", layout},
                          {"pool_type", type},
                          {"global_pool", global},
                          {"kernel", "(3, 2)"},
                          {"stride", "(2, 1)"},
                          {"pad", "(1, 0)"},
                          {"pooling_convention", "full"}},
                         {{1, 4, 4, 3}}});
      }
    }
  }
  expect_gradients(cases);
}

TEST(Gradients, Products) {
  expect_gradients({
      {"batch_dot", {}, {{2, 2, 3}, {2, 3, 4}}},
      {"batch_dot", {{"transpose_a", "True"}}, {{2, 3, 2}, {2, 3, 4}}},
      {"batch_dot", {{"transpose_b", "True"}}, {{2, 2, 1}, {2, 4, 1}}},
      {"dot", {{"transpose_a", "True"}, {"transpose_b", "True"}}, {{3, 2}, {4, 3}}},
      {"FullyConnected", {{"num_hidden", "2"}, {"flatten", "False"}}, {{2, 2, 3}, {2, 3}, {2}}},
  });
}

TEST(Gradients, Convolution) {
  expect_gradients({
      {"Convolution",
       {{"kernel", "(3, 2)"}, {"num_filter", "4"}, {"num_group", "2"}, {"pad", "(1, 0)"}},
       {{2, 2, 3, 3}, {4, 1, 3, 2}, {4}}},
      {"Convolution",
       {{"kernel", "(2, 2)"},
        {"num_filter", "2"},
        {"stride", "(2, 1)"},
        {"dilate", "(1, 2)"},
        {"layout", "NHWC"}},
       {{1, 4, 4, 3}, {2, 2, 2, 3}, {2}}},
  });
}

}  // namespace
}  // namespace heddle::runtime
