// MXNet #20159: training a network whose loss picks rows by indices that a loop makes.
#include <heddle/annotate.h>

#include <numeric>

#include "properties/workloads/host_reference.hpp"
#include "properties/workloads/workload.hpp"

namespace heddle::workloads {
namespace {

constexpr int64_t kChoices = 4;  // Rows for each label to pick from.
constexpr int64_t kKernel = 3;
constexpr float kLearningRate = 0.05F;

// The mean square of the picked predictions.
BlockPtr make_loss(const BlockPtr& network) {
  const auto step = [](const Arrays& label, const Arrays& offset) {
    return LoopResult{{label[0] + offset[0]}, {offset[0] + kChoices}};
  };
  return function_block(
      [network, step](const Arrays& inputs) -> Arrays {
        const Array indices = foreach(step, {inputs[1]}, {inputs[2]}).outputs[0];
        const Array picked = take((*network)(inputs[0]), indices);
        return {mean(picked * picked)};
      },
      {network});
}

// The same training, on the host.
class HostTrainer {
 public:
  HostTrainer(const Array& images, const Block& network)
      : images_(images),
        weight_(network.parameters()[0]->value()),
        bias_(network.parameters()[1]->value()) {}

  float step(const std::vector<float>& labels) {
    const HostArray y = host_convolution(images_, weight_, &bias_, 1, 0);
    const int64_t filters = y.shape[1];
    const auto count = static_cast<double>(std::ssize(labels) * filters);
    double loss = 0;
    for (int64_t example = 0; example < std::ssize(labels); ++example) {
      const int64_t image = example * kChoices + static_cast<int64_t>(labels[example]);
      for (int64_t filter = 0; filter < filters; ++filter) {
        const double prediction = window_mean(y, image, filter, 0, 0, y.shape[2]);
        loss += prediction * prediction / count;
        descend(image, filter, 2 * prediction / count, y.shape[2]);
      }
    }
    return static_cast<float>(loss);
  }

  const std::vector<float>& weight() const { return weight_.values; }

 private:
  static double window_mean(const HostArray& images, int64_t image, int64_t channel, int64_t top,
                            int64_t left, int64_t side) {
    double total = 0;
    for (int64_t row = top; row < top + side; ++row) {
      const float* first = &images.values[images.index(image, channel, row, left)];
      total = std::accumulate(first, first + side, total);
    }
    return total / static_cast<double>(side * side);
  }

  void descend(int64_t image, int64_t filter, double slope, int64_t side) {
    bias_.values[filter] -= static_cast<float>(kLearningRate * slope);
    const int64_t taps = weight_.shape.around(0).inner;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const double input = window_mean(images_, image, tap / (kKernel * kKernel),
                                       tap / kKernel % kKernel, tap % kKernel, side);
      weight_.values[filter * taps + tap] -= static_cast<float>(kLearningRate * slope * input);
    }
  }

  HostArray images_;
  HostArray weight_;
  HostArray bias_;
};

Array train_once(Block& loss, const Arrays& inputs) {
  Array value;
  {
    const Recording recording;
    value = loss.run(inputs)[0];
  }
  backward(value);
  for (const ParameterPtr& parameter : loss.parameters()) {
    parameter->value() -= parameter->gradient() * kLearningRate;
  }
  return value.detach();
}

}  // namespace

void foreach_take(Runtime& runtime, const Settings& settings) {
  const int64_t batch = settings.batch.value_or(settings.full ? 32 : 2);
  const int64_t side = settings.full ? 32 : 4;
  const int steps = settings.full ? 12 : 6;
  const Array images = uniform(runtime, {kChoices * batch, settings.full ? 3 : 1, side, side});
  const Array start = zeros(runtime, {1});
  const BlockPtr network =
      sequential({convolution(settings.full ? 16 : 2, kKernel), global_pooling("avg")});
  network->initialize(runtime);
  (*network)(images);  // Shows the parameters their shapes.
  const BlockPtr loss = make_loss(network);
  loss->hybridize();
  std::optional<HostTrainer> host;
  if (settings.verify) host.emplace(images, *network);

  for (int step = 1; step <= steps; ++step) {
    std::vector<float> labels(batch);
    for (int64_t at = 0; at < batch; ++at) labels[at] = static_cast<float>((at + step) % kChoices);
    const std::vector<float> value =
        train_once(*loss, {images, Array::from_vector(runtime, labels, {batch}), start})
            .to_vector();
    if (host) expect_close("the loss", value, std::array{host->step(labels)}, {1e-3, 1e-7});
    runtime.wait_all();
    heddle_step_end();
    say(text("step ", step, ": ", describe_memory(runtime)));
  }
  if (host) {
    expect_close("the weight", network->parameters()[0]->value().to_vector(), host->weight(),
                 {1e-4, 1e-5});
  }
  say(text("losses and weights ", verdict(settings)));
}

}  // namespace heddle::workloads
