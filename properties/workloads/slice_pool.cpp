// MXNet #20315: eight small networks, each run on a large input with and without hybridizing.
#include <heddle/annotate.h>

#include "properties/workloads/host_reference.hpp"
#include "properties/workloads/workload.hpp"

namespace heddle::workloads {
namespace {

struct Case {
  bool channels_last;
  bool global;
  bool maximum;

  std::string name() const {
    return text(channels_last ? "NHWC " : "NCHW ", global ? "global " : "",
                maximum ? "max" : "average");
  }
};

BlockPtr make_network(const Case& which, const Shape& part) {
  return sequential({layer("slice", {{"begin", "(0, 0, 0, 0)"}, {"end", to_string(part)}}),
                     layer("Pooling", {{"layout", which.channels_last ? "NHWC" : "NCHW"},
                                       {"pool_type", which.maximum ? "max" : "avg"},
                                       {"global_pool", text(which.global)},
                                       {"kernel", "(2, 2)"},
                                       {"stride", "(2, 2)"}})});
}

struct Outcome {
  Array output;
  Array gradient;
};

Outcome run_network(Block& network, Array x) {
  x.attach_gradient();
  const Recording recording;
  const Array y = network(x);
  backward(y);
  return {y.detach(), x.gradient()};
}

void verify(const Case& which, const HostArray& x, const Shape& part, const Outcome& imperative,
            const Outcome& hybrid) {
  const int down = which.channels_last ? 1 : 2;  // The axis of rows; that of columns follows.
  const int64_t height = which.global ? part[down] : 2;
  const int64_t width = which.global ? part[down + 1] : 2;
  HostArray y(part.with(down, part[down] / height).with(down + 1, part[down + 1] / width));
  HostArray gradient(x.shape);
  for (int64_t index = 0; index < y.shape.size(); ++index) {
    std::array<int64_t, 4> corner{};
    for (int axis = 0; axis < 4; ++axis) {
      corner.at(axis) = index / y.shape.around(axis).inner % y.shape[axis];
    }
    double total = 0;
    int64_t winner = -1;
    for (int64_t tap = 0; tap < height * width; ++tap) {
      std::array<int64_t, 4> at = corner;
      at.at(down) = corner.at(down) * height + tap / width;
      at.at(down + 1) = corner.at(down + 1) * width + tap % width;
      const int64_t source = x.index(at[0], at[1], at[2], at[3]);
      total += x.values[source];
      if (winner < 0 || x.values[source] > x.values[winner]) winner = source;
      if (!which.maximum) gradient.values[source] = 1 / static_cast<float>(height * width);
    }
    if (which.maximum) gradient.values[winner] = 1;
    y.values[index] = which.maximum
                          ? x.values[winner]
                          : static_cast<float>(total / static_cast<double>(height * width));
  }
  for (const Outcome* outcome : {&imperative, &hybrid}) {
    const std::string label = which.name() + (outcome == &hybrid ? ", hybridized" : "");
    expect_close("the output of " + label, outcome->output.to_vector(), y.values);
    expect_close("the gradient of " + label, outcome->gradient.to_vector(), gradient.values);
  }
}

void run_case(const Case& which, const Array& x, const Shape& part,
              const std::optional<HostArray>& host_x) {
  const BlockPtr network = make_network(which, part);
  const Outcome imperative = run_network(*network, x);
  network->hybridize();
  const Outcome hybrid = run_network(*network, x.copy());
  if (host_x) verify(which, *host_x, part, imperative, hybrid);
}

}  // namespace

void slice_pool(Runtime& runtime, const Settings& settings) {
  const int64_t batch = settings.batch.value_or(settings.full ? 16 : 2);
  const int64_t taken = (batch + 3) / 4;
  const Array x =
      uniform(runtime, settings.full ? Shape{batch, 128, 256, 256} : Shape{batch, 3, 5, 6});
  const Shape part = settings.full ? Shape{taken, 16, 32, 64} : Shape{taken, 2, 4, 4};
  std::optional<HostArray> host_x;
  if (settings.verify) host_x.emplace(x);
  for (const bool channels_last : {false, true}) {
    for (const bool global : {false, true}) {
      for (const bool maximum : {true, false}) {
        const Case which{channels_last, global, maximum};
        run_case(which, x, part, host_x);
        runtime.wait_all();
        heddle_step_end();
        say(text(which.name(), ": ", verdict(settings), "; ", describe_memory(runtime)));
      }
    }
  }
}

}  // namespace heddle::workloads
