// MXNet #18765: a program that returns while a network is still running on the GPU.
#include <algorithm>

#include "properties/workloads/host_reference.hpp"
#include "properties/workloads/resnet.hpp"
#include "properties/workloads/workload.hpp"

namespace heddle::workloads {
namespace {

void verify(const Symbol& features, const Block& network, const Array& x, const Arrays& outputs) {
  std::map<std::string, HostArray> variables;
  variables.emplace("data", x);
  for (const ParameterPtr& parameter : network.parameters()) {
    variables.emplace(parameter->name(), parameter->value());
  }
  const std::vector<HostArray> expected = host_forward(features, variables);
  for (size_t stage = 0; stage < outputs.size(); ++stage) {
    const std::vector<float>& values = expected[stage].values;
    expect_close(text("the output of stage ", stage + 1), outputs[stage].to_vector(), values,
                 {.relative = 1e-4, .absolute = 1e-4 * std::ranges::max(values)});
  }
}

}  // namespace

void symbol_block(Runtime& runtime, const Settings& settings) {
  const std::vector<int> depths = settings.full ? std::vector{3, 4, 6, 3} : std::vector{1, 1};
  const int64_t width = settings.full ? 64 : 2;
  const int64_t side = settings.full ? 224 : 16;
  const int64_t batch = settings.batch.value_or(1);
  std::vector<std::string> cuts;
  for (size_t stage = 0; stage < depths.size(); ++stage) {
    cuts.push_back(text("stage", stage + 1, "_activation", depths[stage] - 1));
  }
  const Symbol features = resnet_v1(depths, width, 1000).cut(cuts);

  const BlockPtr network = sequential({std::make_shared<SymbolBlock>(features)});
  network->initialize(runtime, Device::host());
  network->hybridize();
  network->move_to(Device::gpu());
  const Array x = uniform(runtime, {batch, 3, side, side});
  // The reporter's script was slow enough for all this to be over before the call.
  runtime.wait_all();
  const Arrays outputs = network->run({x});

  for (size_t stage = 0; stage < outputs.size(); ++stage) {
    const Shape expected{batch, 4 * width << stage, side / 4 >> stage, side / 4 >> stage};
    if (outputs[stage].shape() != expected) {
      throw WrongResult(text(cuts[stage], " has the shape ", outputs[stage].shape()));
    }
    say(text(cuts[stage], " ", expected));
  }
  if (!settings.wait) return;
  runtime.wait_all();
  if (settings.verify) verify(features, *network, x, outputs);
  say(text("outputs ", verdict(settings), "; ", describe_memory(runtime)));
}

}  // namespace heddle::workloads
