// Fusion, the layout for tensor cores, and CUDA graphs: none may change what a block computes.
#include <atomic>

#include "runtime/array/invoke.hpp"
#include "runtime/graph/rewrite.hpp"
#include "runtime/storage/scratch.hpp"
#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

using GraphCode = std::function<Arrays(const Arrays&)>;

// A real GPU rounds to 10 bits of mantissa under TF32.
constexpr float kTf32Tolerance = 1e-2F;

// The same arrays at every call, with no ones or zeros that would hide a step.
struct Layers {
  explicit Layers(Runtime& runtime)
      : weight(scattered(runtime, {4, 4, 3, 3}, 1) * 0.2F), bias(scattered(runtime, {4}, 1)) {
    for (const int salt : {2, 3, 0}) norm.push_back(scattered(runtime, {4}, salt));
    norm.push_back(scattered(runtime, {4}, 1) + 2);
  }

  Array convolve(const Array& x, const Array& by, Attributes attributes = {}) const {
    attributes.set("kernel", "(3, 3)");
    attributes.set("pad", "(1, 1)");
    attributes.set("num_filter", "4");
    if (attributes.has("no_bias")) return call("Convolution", {x, by}, attributes);
    return call("Convolution", {x, by, bias}, attributes);
  }

  Array convolve(const Array& x) const { return convolve(x, weight); }

  Array normalize(const Array& x, const Attributes& attributes = {{"fix_gamma", "0"}}) const {
    return call("BatchNorm", {x, norm[0], norm[1], norm[2], norm[3]}, attributes);
  }

  Array weight;
  Array bias;
  Arrays norm;
};

void expect_same_outputs(const Arrays& actual, const Arrays& expected, float tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t index = 0; index < actual.size(); ++index) {
    SCOPED_TRACE(index);
    expect_array(actual[index], expected[index].shape(), expected[index].to_vector(), tolerance);
  }
}

Array pooled(const Array& x, const char* global = "0") {
  return call("Pooling", {x}, {{"kernel", "(2, 2)"}, {"global_pool", global}});
}

// Each network with its number of nodes after fusion.
std::vector<std::pair<GraphCode, size_t>> networks_of(const Layers& l) {
  return {
      {[&](const Arrays& x) -> Arrays {
         const Array body = l.normalize(l.convolve(relu(l.normalize(l.convolve(x[0])))));
         const Array shortcut = l.normalize(l.convolve(x[0], l.weight, {{"no_bias", "1"}}), {});
         return {pooled(relu(shortcut + body), "1").reshape({2, 4})};
       },
       5},
      {[&](const Arrays& x) -> Arrays {  // Values in the middle that others need.
         const Array y = l.convolve(x[0]);
         const Array z = l.normalize(y);
         return {relu(z + z), y, relu(l.normalize(z) + x[0])};
       },
       5},
      {[&](const Arrays& x) -> Arrays {  // Steps out of order, and sums that broadcast.
         const Array y = l.normalize(relu(l.convolve(x[0])) + x[0]);
         return {l.normalize(l.convolve(y) + y) + l.bias, l.convolve(y) + pooled(y, "1")};
       },
       9},
      {[&](const Arrays& x) -> Arrays {  // Other axes, and nodes that need the traced layout.
         const Array y = tanh(l.convolve(x[0]));
         return {pooled(concat({y, x[0]}, 1)), concat({y, y}, 2), softmax(y, 1),
                 l.normalize(l.convolve(y), {{"axis", "3"}})};
       },
       8},
      {[&](const Arrays& x) -> Arrays {  // Groups, a computed weight, and NHWC from the start.
         const Array half = slice_axis(l.weight, 1, 0, 2);
         const Array y = relu(l.convolve(x[0], half, {{"num_group", "2"}}));
         const Array turned = transpose(l.weight, {0, 2, 3, 1});
         return {l.normalize(l.convolve(y, turned, {{"layout", "NHWC"}}), {{"axis", "-1"}})};
       },
       4},
  };
}

TEST(Rewrite, KeepsTheResults) {
  for (const bool tf32 : {false, true}) {
    with_runtime(
        [tf32](Runtime& runtime) {
          const Layers layers(runtime);
          const Arrays x = {scattered(runtime, {2, 4, 3, 4})};
          for (const auto& [code, nodes] : networks_of(layers)) {
            SCOPED_TRACE(nodes);
            EXPECT_EQ(fuse(trace(code, x)).nodes.size(), nodes);
            const BlockPtr block = function_block(code);
            block->hybridize();
            expect_same_outputs(block->run(x), code(x), tf32 ? kTf32Tolerance : 1e-5F);
          }
        },
        1, {.allow_tf32 = tf32});
  }
}

TEST(Rewrite, FoldsAgainWheneverAParameterChanges) {
  with_runtime(
      [](Runtime& runtime) {
        const BlockPtr network = sequential({convolution(4, 3), batch_norm(), activation("relu")});
        network->initialize(runtime);
        const BlockPtr hybrid = sequential({network});
        hybrid->hybridize({.static_alloc = true});
        const Arrays x = {scattered(runtime, {1, 4, 4, 4}) + 2};
        const auto compare = [&] {
          for (int run = 0; run < 2; ++run) {
            expect_same_outputs(hybrid->run(x), network->run(x), kTf32Tolerance);
          }
        };
        compare();
        Parameter& weight = *network->parameters()[0];
        weight.value() *= full(runtime, {1}, -2);
        compare();
        for (const int salt : {1, 2, 3}) {  // The pool gives the old addresses out again.
          weight.set(scattered(runtime, weight.value().shape(), salt));
          compare();
        }
        {
          const Recording training;
          network->run(x);  // Moves the averages.
        }
        compare();
      },
      2, {.allow_tf32 = true});
}

// Copies through scratch space, and counts its calls.
class CountedCopy final : public Operator {
 public:
  CountedCopy() : Operator("counted copy") {}

  Types infer(const Types& inputs) const override { return inputs; }

  void forward(const Launch& launch) const override {
    ++calls;
    const size_t bytes = launch.inputs[0].bytes();
    const Scratch::Lease lease(launch.scratch, bytes, launch.stream);
    for (const auto& [to, from] :
         {std::pair{lease.at(), launch.inputs[0].data}, {launch.outputs[0].data, lease.at()}}) {
      check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, launch.cuda_stream()), "copy");
    }
  }

  mutable std::atomic<int> calls = 0;
};

TEST(Replay, SeesNewValuesAndScratchSpaceThatMoved) {
  for (const bool graphs : {true, false}) {
    with_runtime(
        [graphs](Runtime& runtime) {
          const auto copy = std::make_shared<CountedCopy>();
          const BlockPtr block = function_block(
              [&](const Arrays& x) { return Arrays{invoke(copy, {x[0] * 2})[0] + 1}; });
          block->hybridize({.static_alloc = true});
          const Array x = zeros(runtime, {1});
          for (int step = 1; step <= 10; ++step) {
            x += full(runtime, {1}, 1);
            expect_array((*block)(x), {1}, {2.0F * step + 1});
            runtime.wait_all();
            if (step == 5) topk(zeros(runtime, {512}), 512).values.wait();
          }
          EXPECT_EQ(copy->calls < 10, graphs) << copy->calls;
          runtime.empty_cache();
          for (int step = 0; step < 3; ++step) expect_array((*block)(x), {1}, {21});
        },
        10, {.cuda_graphs = graphs});
  }
}

TEST(Replay, RecordsTheLibrariesWhileOtherStreamsWork) {
  with_runtime(
      [](Runtime& runtime) {
        const BlockPtr network =
            sequential({convolution(4, 3), activation("relu"), global_pooling("avg"), dense(2)});
        network->initialize(runtime);
        const Array x = scattered(runtime, {1, 2, 4, 4});
        const Floats expected = (*network)(x).to_vector();
        network->hybridize();
        const Array total = zeros(runtime, {1, 2});
        for (int step = 0; step < 6; ++step) {
          total += (*network)(x);
          x.copy_to(Device::host());
        }
        expect_array(total / 6, {1, 2}, expected, kTf32Tolerance);
      },
      10, {.allow_tf32 = true});
}

}  // namespace
}  // namespace heddle::runtime
