#include "sim/cli/options.hpp"

#include <fmt/core.h>

namespace heddle::sim {
namespace {

std::string exact_size(uint64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, "GiB"}, {20, "MiB"}, {10, "KiB"}}) {
    if (bytes != 0 && bytes % (uint64_t{1} << shift) == 0)
      return std::to_string(bytes >> shift) + unit;
  }
  return std::to_string(bytes);
}

}  // namespace

std::vector<std::string*> Outputs::named() {
  std::vector<std::string*> paths = {&json,   &junit,       &html, &perfetto, &memory_snapshot,
                                     &replay, &suppressions};
  std::erase_if(paths, [](const std::string* path) { return path->empty(); });
  return paths;
}

std::vector<std::string> spell_settings(const Settings& settings) {
  const Settings usual;
  std::vector<std::string> words;
  const auto add = [&](bool needed, std::initializer_list<std::string> more) {
    if (needed) words.insert(words.end(), more);
  };
  add(settings.device_memory != usual.device_memory,
      {"--device-memory", exact_size(settings.device_memory)});
  add(settings.devices != usual.devices, {"--devices", std::to_string(settings.devices)});
  add(settings.cpus != usual.cpus, {"--cpus", std::to_string(settings.cpus)});
  add(settings.fail_allocations, {"--fail-allocations"});
  add(settings.footprint, {"--kernels", "footprint"});
  add(settings.documented_rules, {"--cuda-rules", "documented"});
  add(settings.keep_going, {"--keep-going"});
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    add(!settings.wants(static_cast<Kind>(kind)), {"--ignore", std::string(kKinds[kind].name)});
  }
  add(settings.max_steps != usual.max_steps, {"--max-steps", std::to_string(settings.max_steps)});
  add(settings.max_polls != usual.max_polls, {"--max-polls", std::to_string(settings.max_polls)});
  return words;
}

std::vector<std::string> spell_search(const Options& options) {
  std::vector<std::string> words;
  if (options.strategy != "auto") words.insert(words.end(), {"--strategy", options.strategy});
  if (options.preemption_bound) {
    words.insert(words.end(), {"--preemptions", std::to_string(*options.preemption_bound)});
  }
  if (options.runs) words.insert(words.end(), {"--runs", std::to_string(*options.runs)});
  if (options.seconds) words.insert(words.end(), {"--time", fmt::format("{}s", *options.seconds)});
  if (options.shards > 1)
    words.insert(words.end(), {"--shard", fmt::format("{}/{}", options.shard, options.shards)});
  if (!options.shrink) words.emplace_back("--no-shrink");
  return words;
}

Job job_for(const Options& options, uint64_t seed) {
  constexpr uint64_t kDefaultRuns = 1000;
  constexpr double kDefaultSeconds = 60;
  const bool has_default_budget = !options.runs && !options.seconds && !options.is_systematic();
  Job job = {.settings = options.settings,
             .strategy = options.strategy,
             .preemption_bound = options.preemption_bound,
             .seed = seed,
             .shrink = options.shrink,
             .fork = options.fork,
             .runs = options.runs.value_or(has_default_budget ? kDefaultRuns : UINT64_MAX),
             .shard = options.shard,
             .shards = options.shards,
             .seconds = options.seconds.value_or(has_default_budget ? kDefaultSeconds : 0)};
  if (job.runs != UINT64_MAX) job.runs = (job.runs + job.shards - 1 - job.shard) / job.shards;
  return job;
}

}  // namespace heddle::sim
