#include "runtime/graph/memory_plan.hpp"
#include "runtime/io/params.hpp"
#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

BlockPtr block_of(const std::function<Array(const Array&)>& code) {
  return function_block([code](const Arrays& inputs) { return Arrays{code(inputs[0])}; });
}

// Outputs, then the gradients of the input and of each parameter.
std::vector<Floats> observe(Block& block, Array x) {
  std::vector<Floats> seen;
  for (const Array& output : block.run({x})) seen.push_back(output.to_vector());
  x.attach_gradient();
  const Recording recording(Phase::kInference);
  backward(block.run({x}));
  seen.push_back(x.gradient().to_vector());
  for (const ParameterPtr& parameter : block.parameters()) {
    if (parameter->trainable()) seen.push_back(parameter->gradient().to_vector());
  }
  return seen;
}

void expect_hybridizing_to_change_nothing(Block& block, const Array& x) {
  const std::vector<Floats> expected = observe(block, x);
  for (const bool static_alloc : {false, true}) {
    block.hybridize({.static_alloc = static_alloc});
    const std::vector<Floats> seen = observe(block, x);
    ASSERT_EQ(seen.size(), expected.size());
    for (size_t array = 0; array < seen.size(); ++array) {
      for (size_t at = 0; at < seen[array].size(); ++at) {
        ASSERT_NEAR(seen[array][at], expected[array].at(at), 1e-5) << array << ", " << at;
      }
    }
  }
}

TEST(Hybridize, KeepsBranchesViewsAndRepeatedOutputs) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr block = function_block([](const Arrays& in) {
      const Array shared = tanh(in[0] * 2);
      const Array flat = (shared + 1).reshape({-1});
      const Array last = sum(exp(shared) * shared.detach(), {0}) + flat.rows(1, 4);
      return Arrays{last, flat, last.reshape({3, 1}), in[0]};
    });
    expect_hybridizing_to_change_nothing(*block, scattered(runtime, {2, 3}));
  });
}

TEST(Hybridize, KeepsANetworkWithParameters) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr network = sequential({convolution(2, 3, 1, 1), batch_norm(), activation("relu"),
                                         pooling("max", 2, 2), dense(3)});
    network->initialize(runtime, Device::host());
    network->move_to(Device::gpu());
    expect_hybridizing_to_change_nothing(*network, scattered(runtime, {2, 1, 4, 4}));
    EXPECT_EQ(network->parameters().size(), 8);
  });
}

// The example of docs/runtime.md, smaller.
TEST(Hybridize, TrainingLowersTheLoss) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr network = sequential(
        {convolution(2, 3), batch_norm(), activation("relu"), global_pooling("avg"), dense(3)});
    network->initialize(runtime);
    network->hybridize();
    const Array images = uniform(runtime, {2, 1, 4, 4});
    Floats losses;
    for (int step = 0; step < 2; ++step) {
      Array loss;
      {
        const Recording recording;
        loss = -mean(slice_axis(log_softmax((*network)(images)), 1, 0, 1));
      }
      backward(loss);
      for (const ParameterPtr& parameter : network->parameters()) {
        if (parameter->trainable()) parameter->value() -= 0.1F * parameter->gradient();
      }
      losses.push_back(loss.to_vector()[0]);
    }
    EXPECT_LT(losses[1], losses[0]);
  });
}

TEST(Hybridize, TracesOncePerShapeAndSeesNewParameterValues) {
  with_runtime([](Runtime& runtime) {
    int traces = 0;
    const BlockPtr scale = layer("broadcast_mul", {}, {"weight"});
    const BlockPtr block = block_of([&](const Array& x) {
      ++traces;
      return (*scale)(x);
    });
    block->hybridize();
    for (const float weight : {2.0F, 3.0F}) {
      scale->parameters()[0]->set(full(runtime, {1}, weight));
      expect_array((*block)(counting(runtime, {2})), {2}, {0, weight});
      expect_array((*block)(counting(runtime, {3})), {3}, {0, weight, 2 * weight});
    }
    EXPECT_EQ(traces, 2);
    runtime.wait_all();
    EXPECT_EQ(runtime.memory().live, 4096) << "only the weight should be left";
  });
}

TEST(Hybridize, RefusesCodeThatLooksAtValues) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr block = block_of([](const Array& x) { return x * (x + 1).to_vector()[0]; });
    block->hybridize();
    expect_rejected([&] { (*block)(zeros(runtime, {1})); }, "hybridized block cannot read");
  });
}

TEST(Hybridize, StaticAllocKeepsTheArena) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr block = block_of([](const Array& x) { return relu(x + 1) * 2; });
    for (const bool static_alloc : {false, true}) {
      block->hybridize({.static_alloc = static_alloc});
      expect_array((*block)(counting(runtime, {2})), {2}, {2, 4});
      runtime.wait_all();
      EXPECT_EQ(runtime.memory().live, static_alloc ? 4096 : 0);
    }
  });
}

TEST(MemoryPlan, ReusesDeadValuesAndWorksInPlace) {
  with_runtime([](Runtime& runtime) {
    const auto arena = [&](Array (*step)(const Array&)) {
      const auto chain = [step](Arrays values) {
        for (int link = 0; link < 10; ++link) values[0] = step(values[0]);
        return values;
      };
      return plan_memory(trace(chain, {zeros(runtime, {16, 16})}), false).arena_bytes;
    };
    EXPECT_EQ(arena(relu), 1024);
    EXPECT_EQ(arena([](const Array& x) { return transpose(x); }), 2048);
  });
}

TEST(Foreach, CarriesStatesAndCapturedArraysThroughGradients) {
  with_runtime([](Runtime& runtime) {
    const BlockPtr block = function_block([](const Arrays& in) {
      const Array captured = sum(in[0], {0});
      const auto step = [&](const Arrays& rows, const Arrays& states) {
        return LoopResult{{rows[0] * states[0]}, {states[0] + captured}};
      };
      const LoopResult result = foreach(step, in, {full(in[0].runtime(), {2}, 1)});
      return Arrays{result.outputs[0], result.states[0]};
    });
    const Array x = counting(runtime, {2, 2});
    const std::vector<Floats> expected = {{0, 1, 6, 15}, {5, 9}, {5, 6, 7, 10}};
    EXPECT_EQ(observe(*block, x), expected);
    expect_hybridizing_to_change_nothing(*block, x);
  });
}

Symbol two_layers() {
  Symbol symbol;
  const auto scaled = symbol.add("_mul_scalar", "net0_stage1_scale_fwd", {symbol.variable("data")},
                                 {{"scalar", "2"}});
  const auto norm =
      symbol.add("BatchNorm", "net0_norm",
                 {scaled, symbol.variable("norm_gamma"), symbol.variable("norm_beta"),
                  symbol.variable("norm_moving_mean"), symbol.variable("norm_moving_var")},
                 {{"eps", "3"}, {"cudnn_off", "False"}});
  symbol.outputs = {symbol.add("SoftmaxOutput", "softmax", {norm, symbol.variable("label")})};
  return symbol;
}

TEST(SymbolBlock, InfersParametersAndCanBeCut) {
  with_runtime([](Runtime& runtime) {
    const Array x = counting(runtime, {1, 2});
    SymbolBlock whole(two_layers());
    expect_rejected([&] { whole(x); }, "node net0_norm: the parameter norm_gamma has no values");
    whole.initialize(runtime);
    whole.hybridize();
    expect_array(whole(x), {1, 2}, {0.2689414, 0.7310586});
    EXPECT_EQ(whole.parameters().size(), 4);
    expect_rejected(
        [&] {
          whole(counting(runtime, {1, 3}));
        },
        "node net0_norm: BatchNorm: gamma should have the shape (3)");
    SymbolBlock part(two_layers().cut({"stage1_scale_output"}));
    EXPECT_TRUE(part.parameters().empty());
    expect_array(part(x), {1, 2}, {0, 2});
  });
}

TEST(SymbolBlock, RunsAForeachNode) {
  with_runtime([](Runtime& runtime) {
    Symbol body;
    const auto state = body.variable("state");
    const auto total = body.add("elemwise_add", "total", {state, body.variable("row")});
    body.outputs = {total, total};
    Symbol symbol;
    const auto loop =
        symbol.add("_foreach", "loop", {symbol.variable("data"), symbol.variable("start")},
                   {{"in_data_locs", "[1]"}, {"in_state_locs", "[0]"}, {"num_out_data", "1"}});
    symbol.nodes.back().subgraphs = {body};
    symbol.outputs = {loop, {loop.node, 1}};
    SymbolBlock block(symbol, {"data", "start"});
    block.hybridize();
    const Arrays outputs = block.run({counting(runtime, {3}), full(runtime, {1}, 10)});
    expect_array(outputs[0], {3, 1}, {10, 11, 13});
    expect_array(outputs[1], {1}, {13});
  });
}

TEST(SetParameters, SetsAllOrNone) {
  with_runtime([](Runtime& runtime) {
    const StoredArray two = {{{1}}, std::make_shared<float>(2)};
    const auto scale = [](const char* name) { return layer("broadcast_mul", {}, {name}); };
    const BlockPtr twins = sequential({scale("a"), scale("a")});
    expect_rejected([&] { set_parameters(*twins, {{"a", two}}, runtime); }, "two parameters");

    const BlockPtr block = sequential({scale("a"), scale("b")});
    block->parameters()[1]->set(zeros(runtime, {3}));
    const std::vector<NamedArray> arrays = {{"a", two}, {"b", two}};
    expect_rejected([&] { set_parameters(*block, arrays, runtime); }, "b has the shape (3)");
    EXPECT_FALSE(block->parameters()[0]->has_value());
  });
}

TEST(Symbol, ErrorsNameTheNode) {
  Symbol symbol = two_layers();
  expect_rejected([&] { symbol.cut({"stage9"}); }, "no node \"stage9\"");
  expect_rejected([&] { SymbolBlock(symbol, {"image"}).parameters(); }, "no variable \"image\"");
  symbol.nodes[1].op = "Mystery";
  expect_rejected([&] { SymbolBlock(symbol).parameters(); },
                  "node net0_stage1_scale_fwd: there is no operator \"Mystery\"");
  symbol.nodes[1].inputs = {symbol.outputs[0]};
  expect_rejected([&] { symbol.validate(); }, "node 1 (net0_stage1_scale_fwd) takes an input");
}

}  // namespace
}  // namespace heddle::runtime
