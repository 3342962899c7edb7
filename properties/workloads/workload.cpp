#include "properties/workloads/workload.hpp"

#include <cmath>
#include <cstdio>

namespace heddle::workloads {

std::span<const Workload> all_workloads() {
  static constexpr Workload kWorkloads[] = {
      {"custom-op", "a user-defined operator with a huge temporary (MXNet #14522)", custom_op},
      {"foreach-take", "training with indices from a loop (MXNet #20159)", foreach_take},
      {"topk", "a top-k whose workspace passes 2 GiB (MXNet #15703)", top_k},
      {"symbol-block", "returning while ResNet-50 still runs (MXNet #18765)", symbol_block},
      {"slice-pool", "hybridized slicing and pooling of a large input (MXNet #20315)", slice_pool},
      {"model", "a network from MXNet's files", model, load_model},
  };
  return kWorkloads;
}

void expect_close(std::string_view what, std::span<const float> actual,
                  std::span<const float> expected, Tolerance tolerance) {
  if (actual.size() != expected.size()) {
    throw WrongResult(text(what, " has ", actual.size(), " elements, not ", expected.size()));
  }
  for (size_t index = 0; index < actual.size(); ++index) {
    const double allowed = tolerance.absolute + tolerance.relative * std::abs(expected[index]);
    if (std::abs(actual[index] - expected[index]) <= allowed) continue;
    throw WrongResult(text("element ", index, " of ", what, " is ", attribute_text(actual[index]),
                           ", not ", attribute_text(expected[index])));
  }
}

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

const char* verdict(const Settings& settings) {
  return settings.verify ? "verified" : "not verified";
}

std::string describe_memory(Runtime& runtime) {
  const MemoryStatistics memory = runtime.memory();
  return text("live ", format_bytes(memory.live), ", workspace ", format_bytes(memory.workspace),
              ", waiting ", format_bytes(memory.waiting), ", cached ", format_bytes(memory.cached));
}

}  // namespace heddle::workloads
