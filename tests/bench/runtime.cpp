// Times the runtime on a GPU, for tools/bench_gpu.py.
//
//   runtime_bench FOLDER [small] WORK...
//
// It prints a name and the milliseconds of one step on each line, and saves every input and result
// as FOLDER/NAME.npy, for the peer to start from and to check. `small` sizes suit the simulator.
#include "runtime/runtime.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>

#include "properties/workloads/resnet.hpp"
#include "runtime/io/npy.hpp"

namespace {

using namespace heddle::runtime;

struct Bench {
  std::string folder;
  bool small;
  Runtime runtime{{.allow_tf32 = true}};

  void save(const std::string& name, const Array& array) const {
    save_npy(text(folder, "/", name, ".npy"), array);
  }

  // The median of some rounds after a first one. Each takes `steps` steps, and then waits.
  void time(const std::string& name, int steps, const std::function<void()>& step) {
    if (small) steps = 2;
    std::vector<double> rounds(small ? 2 : 8);
    for (double& milliseconds : rounds) {
      runtime.wait_all();
      const auto start = std::chrono::steady_clock::now();
      for (int count = 0; count < steps; ++count) step();
      runtime.wait_all();
      const auto taken = std::chrono::steady_clock::now() - start;
      milliseconds = std::chrono::duration<double, std::milli>(taken).count() / steps;
    }
    std::sort(rounds.begin() + 1, rounds.end());
    std::printf("%s %.6f\n", name.c_str(), rounds[rounds.size() / 2]);
    std::fflush(stdout);
  }
};

void chain(Bench& bench) {
  const Array start = uniform(bench.runtime, {16});
  Array x;
  bench.time("chain", 1, [&] {
    x = start;
    for (int link = 0; link < (bench.small ? 10 : 10'000); ++link) x = x + 1;
  });
  bench.save("chain.x", start);
  bench.save("chain", x);
}

void resnet(Bench& bench) {
  SymbolBlock network(heddle::workloads::resnet_v1({3, 4, 6, 3}, bench.small ? 4 : 64, 1000));
  network.initialize(bench.runtime);
  network.hybridize();
  for (const ParameterPtr& parameter : network.parameters()) {
    // Ones and zeros would hide a wrongly folded batch norm.
    const Array value = parameter->value();
    if (value.shape().rank() == 1) value += uniform(bench.runtime, value.shape(), -0.2, 0.2);
    bench.save(parameter->name(), value);
  }
  for (const int64_t batch : {1, 32}) {
    const std::string name = text("resnet-", batch);
    const int64_t side = bench.small ? 8 : 224;
    const Array x = uniform(bench.runtime, {batch, 3, side, side}, -1, 1);
    Array y;
    bench.time(name, batch == 1 ? 100 : 30, [&] { y = network(x); });
    bench.save(name + ".x", x);
    bench.save(name, y);
  }
}

void top_k(Bench& bench) {
  const Array x = uniform(bench.runtime, {bench.small ? 1 << 14 : 1 << 28});
  bench.save("topk.x", x);
  for (const int64_t rows : {1, 1024}) {
    const std::string name = text("topk-", rows);
    Selection best;
    bench.time(name, 20, [&] { best = topk(x.reshape({rows, -1}), 10); });
    bench.save(name, best.values);
    bench.save(name + ".indices", best.indices);
  }
}

void pooling(Bench& bench) {
  const Shape shape = bench.small ? Shape{2, 4, 8, 8} : Shape{16, 128, 256, 256};
  const Array images = uniform(bench.runtime, shape);
  bench.save("pool.x", images);
  for (const std::string layout : {"NCHW", "NHWC"}) {
    const Array x = layout == "NCHW" ? images : transpose(images, {0, 2, 3, 1});
    for (const std::string window : {"2x2", "global"}) {
      for (const std::string kind : {"max", "avg"}) {
        const std::string name = text("pool-", layout, "-", window, "-", kind);
        const Attributes attributes = {{"layout", layout},
                                       {"pool_type", kind},
                                       {"global_pool", text(window == "global")},
                                       {"kernel", "(2, 2)"},
                                       {"stride", "(2, 2)"}};
        Array y;
        bench.time(name, 50, [&] { y = call("Pooling", {x}, attributes); });
        bench.save(name, y);
      }
    }
  }
}

class RowMaximum final : public CustomOperator {
 public:
  const char* name() const override { return "row_maximum"; }

  Arrays forward(const Arrays& inputs) const override {
    return {max(batch_dot(inputs[0], inputs[1]), {-1}, true)};
  }
};

void custom_op(Bench& bench) {
  const Array a = uniform(bench.runtime, {100, bench.small ? 6 : 6000, 1});
  const Array b = uniform(bench.runtime, {100, 1, bench.small ? 8 : 7000});
  Array y;
  // Calls that overlapped would each need a product of 16.8 GB.
  bench.time("custom-op", 3, [&] {
    y = call_custom(std::make_shared<RowMaximum>(), {a, b})[0];
    y.wait();
  });
  bench.save("custom-op.a", a);
  bench.save("custom-op.b", b);
  bench.save("custom-op", y);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)(Bench&)> works = {{"chain", chain},
                                                              {"topk", top_k},
                                                              {"pooling", pooling},
                                                              {"custom-op", custom_op},
                                                              {"resnet", resnet}};
  const bool small = count > 2 && arguments[2] == std::string_view("small");
  const std::vector<std::string_view> names(arguments + std::min(small ? 3 : 2, count),
                                            arguments + count);
  if (names.empty() ||
      !std::ranges::all_of(names, [&](auto name) { return works.contains(name); })) {
    std::fputs("usage: runtime_bench FOLDER [small] chain|topk|pooling|custom-op|resnet...\n",
               stderr);
    return 2;
  }
  int status = 0;
  for (const std::string_view name : names) {
    try {
      Bench bench{arguments[1], small};
      works.at(name)(bench);
    } catch (const Error& error) {
      std::fprintf(stderr, "runtime_bench: %s\n", error.what());
      status = 1;
    }
  }
  return status;
}
