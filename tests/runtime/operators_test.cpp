// Values on cases small enough to work out by hand.
#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

struct ValueCase {
  const char* op;
  Attributes attributes;
  std::vector<Shape> inputs;  // Each holds 0, 1, 2, ...
  Shape shape;
  Floats expected;
};

void expect_values(const std::vector<ValueCase>& cases) {
  for (const ValueCase& one : cases) {
    SCOPED_TRACE(one.op);
    with_runtime(
        [&](Runtime& runtime) {
          Arrays inputs;
          for (const Shape& shape : one.inputs) inputs.push_back(counting(runtime, shape));
          expect_array(call(one.op, inputs, one.attributes), one.shape, one.expected);
        },
        1);
  }
}

TEST(Operators, Elementwise) {
  expect_values({
      {"_rminus_scalar", {{"scalar", "1.5"}}, {{5}}, {5}, {1.5, 0.5, -0.5, -1.5, -2.5}},
      {"clip", {{"a_min", "1"}, {"a_max", "2.0"}}, {{4}}, {4}, {1, 1, 2, 2}},
      {"Activation", {{"act_type", "sigmoid"}}, {{2}}, {2}, {0.5, 0.7310586}},
      {"Activation", {{"act_type", "softrelu"}}, {{2}}, {2}, {0.6931472, 1.3132617}},
      {"tanh", {}, {{2}}, {2}, {0, 0.7615942}},
      {"broadcast_mul", {}, {{2, 1}, {3}}, {2, 3}, {0, 0, 0, 0, 1, 2}},
      {"broadcast_sub", {}, {{2, 2}, {2}}, {2, 2}, {0, 0, 2, 2}},
      {"add_n", {}, {{2}, {2}, {2}}, {2}, {0, 3}},
  });
}

TEST(Operators, MovingElements) {
  expect_values({
      {"Reshape", {{"shape", "(-4, 1, -1, -3)"}}, {{2, 1, 2}}, {1, 2, 2}, {0, 1, 2, 3}},
      {"Reshape", {{"shape", "(0L, -1L)"}}, {{1, 2, 2}}, {1, 4}, {0, 1, 2, 3}},
      {"slice", {{"begin", "(None, 1)"}, {"end", "[2, None]"}}, {{3, 3}}, {2, 2}, {1, 2, 4, 5}},
      {"slice", {{"begin", "(-1,)"}, {"end", "(0,)"}, {"step", "(-2,)"}}, {{5}}, {2}, {4, 2}},
      {"transpose", {}, {{2, 3}}, {3, 2}, {0, 3, 1, 4, 2, 5}},
      {"Concat", {}, {{2, 1}, {2, 2}}, {2, 3}, {0, 0, 1, 1, 2, 3}},
      {"stack", {{"axis", "-1"}}, {{2}, {2}}, {2, 2}, {0, 0, 1, 1}},
      {"take", {{"axis", "1"}}, {{2, 2}, {3}}, {2, 3}, {0, 1, 1, 2, 3, 3}},
      {"take", {{"mode", "wrap"}}, {{2}, {1, 3}}, {1, 3}, {0, 1, 0}},
  });
}

TEST(Operators, Reductions) {
  expect_values({
      {"sum", {{"axis", "(0, 2)"}}, {{2, 2, 2}}, {2}, {10, 18}},
      {"mean", {{"axis", "0"}, {"exclude", "True"}}, {{2, 2, 2}}, {2}, {1.5, 5.5}},
      {"max", {{"axis", "-1"}, {"keepdims", "1"}}, {{2, 40}}, {2, 1}, {39, 79}},
      {"min", {}, {{2, 3}}, {1}, {0}},
      {"softmax", {{"axis", "0"}}, {{2, 2}}, {2, 2}, {0.1192029, 0.1192029, 0.8807971, 0.8807971}},
      {"log_softmax", {}, {{2}}, {2}, {-1.3132617, -0.3132617}},
      {"topk", {{"k", "2"}, {"axis", "0"}, {"ret_typ", "value"}}, {{3, 2}}, {2, 2}, {4, 5, 2, 3}},
      {"topk", {{"k", "2"}, {"axis", "None"}}, {{3, 2}}, {2}, {5, 4}},
  });
}

TEST(Operators, Pooling) {
  const auto with = [](Attributes attributes) {
    attributes.set("kernel", "(2, 2)");
    attributes.set("stride", "(2, 2)");
    return attributes;
  };
  const Shape image{1, 1, 3, 3};
  const Shape four{1, 1, 2, 2};
  expect_values({
      {"Pooling", with({}), {image}, {1, 1, 1, 1}, {4}},
      {"Pooling", with({{"pooling_convention", "full"}}), {image}, four, {4, 5, 7, 8}},
      {"Pooling",
       with({{"pool_type", "avg"}, {"pad", "(1, 1)"}}),
       {image},
       four,
       {0, .75, 2.25, 6}},
      {"Pooling",
       with({{"pool_type", "avg"}, {"pad", "(1, 1)"}, {"count_include_pad", "False"}}),
       {image},
       four,
       {0, 1.5, 4.5, 6}},
      {"Pooling", with({{"layout", "NHWC"}}), {{1, 2, 2, 2}}, {1, 1, 1, 2}, {6, 7}},
      {"Pooling", {{"global_pool", "1"}, {"pool_type", "avg"}}, {image}, {1, 1, 1, 1}, {4}},
  });
}

TEST(Operators, Products) {
  expect_values({
      {"batch_dot", {}, {{2, 2, 1}, {2, 1, 2}}, {2, 2, 2}, {0, 0, 0, 1, 4, 6, 6, 9}},
      {"batch_dot", {{"transpose_a", "True"}}, {{2, 2, 1}, {2, 2, 2}}, {2, 1, 2}, {2, 3, 26, 31}},
      {"dot", {{"transpose_b", "True"}}, {{1, 3}, {2, 3}}, {1, 2}, {5, 14}},
      {"FullyConnected", {{"num_hidden", "2"}}, {{1, 1, 3}, {2, 3}, {2}}, {1, 2}, {5, 15}},
  });
}

TEST(Operators, Convolution) {
  expect_values({
      {"Convolution",
       {{"kernel", "(2, 2)"}, {"num_filter", "1"}, {"no_bias", "True"}},
       {{1, 1, 2, 3}, {1, 1, 2, 2}},
       {1, 1, 1, 2},
       {19, 25}},
      {"Convolution",
       {{"kernel", "(1, 2)"}, {"num_filter", "2"}, {"num_group", "2"}},
       {{1, 2, 1, 2}, {2, 1, 1, 2}, {2}},
       {1, 2, 1, 1},
       {1, 14}},
      {"Convolution",
       {{"kernel", "(1, 1)"}, {"num_filter", "2"}, {"layout", "NHWC"}},
       {{1, 1, 2, 2}, {2, 1, 1, 2}, {2}},
       {1, 1, 2, 2},
       {1, 4, 3, 14}},
  });
}

TEST(Operators, BatchNormUsesAndMovesItsAverages) {
  with_runtime([](Runtime& runtime) {
    const Array x = counting(runtime, {2, 1}) * 4;
    const Arrays inputs = {x, full(runtime, {1}, 3), full(runtime, {1}, 1), zeros(runtime, {1}),
                           full(runtime, {1}, 1)};
    const Attributes attributes = {{"eps", "0"}, {"fix_gamma", "False"}, {"momentum", "0.75"}};
    expect_array(call("BatchNorm", inputs, attributes), {2, 1}, {1, 13});
    const Recording training;
    expect_array(call("BatchNorm", inputs, attributes), {2, 1}, {-2, 4});
    expect_array(concat({inputs[3], inputs[4]}, 0), {2}, {0.5, 1.75});
  });
}

TEST(Operators, DropoutDropsOnlyInTraining) {
  with_runtime([](Runtime& runtime) {
    const Array ones = full(runtime, {400}, 1);
    expect_array(call("Dropout", {ones}), {400}, Floats(400, 1));
    const Recording training;
    const Array dropped = call("Dropout", {ones});
    expect_array(concat({min(dropped), max(dropped)}, 0), {2}, {0, 2});
    expect_array(mean(dropped), {1}, {1}, 0.1);
  });
}

TEST(Operators, BadCallsSayWhatIsWrong) {
  with_runtime([](Runtime& runtime) {
    const Array x = zeros(runtime, {1, 2, 3, 3});
    const Array row = zeros(runtime, {2});
    expect_rejected([&] { call("Frobnicate", {x}); }, "no operator \"Frobnicate\"");
    expect_rejected([&] { x + row; }, "add: cannot broadcast (1, 2, 3, 3) with (2)");
    expect_rejected([&] { sum(x, {4}); }, "sum: the shape (1, 2, 3, 3) has no axis 4");
    expect_rejected([&] { sum_to(x, {3, 2}); }, "(3, 2) does not broadcast to (1, 2, 3, 3)");
    expect_rejected([&] { sum_to(row, {1, 2}); }, "does not broadcast");
    expect_rejected([&] { call("Concat", {x, x}, {{"dim", "None"}}); }, "axis of None");
    expect_rejected(
        [&] {
          call("Activation", {x}, {{"type", "tanh"}});
        },
        "Activation: has no attribute \"type\"; it takes these: act_type");
    expect_rejected([&] { layer("relu", {{"slope", "0.1"}}); }, "it takes none");
    expect_rejected([&] { topk(row, 3); }, "cannot pick 3 of 2");
    expect_rejected([&] { transpose(x, {0, 0, 1, 2}); }, "each axis");
    expect_rejected([&] { call("Pooling", {x}, {{"kernel", "(2, x)"}}); }, "attribute kernel");
    expect_rejected([&] { call("Pooling", {x}, {{"kernel", "(4, 4)"}}); }, "does not fit");
    expect_rejected([&] { call("Activation", {x}, {{"act_type", "gelu"}}); }, "relu or sigmoid");
    expect_rejected(
        [&] {
          call("Convolution", {x, x, row}, {{"kernel", "(3, 3)"}, {"num_filter", "2"}});
        },
        "the weight should have the shape (2, 2, 3, 3), and has (1, 2, 3, 3)");
  });
}

}  // namespace
}  // namespace heddle::runtime
