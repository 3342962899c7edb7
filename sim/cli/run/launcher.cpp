#include "sim/cli/run/launcher.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "sim/base/input_error.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/run/seeds.hpp"
#include "sim/cli/run/shard_files.hpp"

namespace heddle::sim {
namespace {

std::optional<uint64_t> number_in(const char* name) {
  const std::string text = environment_variable(name);
  if (text.empty()) return std::nullopt;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  throw InputError(fmt::format("{} is '{}', which is no shard number. Give --shard", name, text));
}

// This process's rank in one mpirun or srun. The innermost launcher comes first.
Share rank() {
  constexpr std::array<std::pair<const char*, const char*>, 4> kVariables = {{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
      {"SLURM_PROCID", "SLURM_NTASKS"},
  }};
  // A shell from `srun --pty` is one rank, but nobody types into the others.
  const bool is_shell = !environment_variable("SLURM_PTY_PORT").empty();
  // A batch script sees its job's number of tasks, but is only one process.
  const bool is_batch = environment_variable("ENVIRONMENT") == "BATCH";
  const size_t usable = kVariables.size() - (is_shell ? 2 : is_batch ? 1 : 0);
  for (size_t entry = 0; entry < usable; ++entry) {
    const auto [index_name, count_name] = kVariables[entry];
    const auto index = number_in(index_name);
    const auto count = number_in(count_name);
    if (!index || !count) continue;
    if (*index < *count) return {*index, *count};
    throw InputError(fmt::format("{} is not less than {}. Give --shard", index_name, count_name));
  }
  return {};
}

Share array_task() {
  const auto id = number_in("SLURM_ARRAY_TASK_ID");
  const auto count = number_in("SLURM_ARRAY_TASK_COUNT");
  if (!id || !count) return {};
  const uint64_t first = number_in("SLURM_ARRAY_TASK_MIN").value_or(0);
  const uint64_t step = std::max<uint64_t>(1, number_in("SLURM_ARRAY_TASK_STEP").value_or(1));
  const uint64_t last = first + step * (*count - 1);
  if (*count == 0 || *id < first || *id > last ||
      number_in("SLURM_ARRAY_TASK_MAX").value_or(last) != last) {
    throw InputError(
        "the tasks of this Slurm array are not evenly numbered. Give the campaign's size, as in "
        "--shard $SLURM_ARRAY_TASK_ID/100");
  }
  return {(*id - first) / step, *count};
}

// What all shards of one launch have in common, and no other launch has.
std::string name_of_launch(const Share& task) {
  if (task.count > 1) return environment_variable("SLURM_ARRAY_JOB_ID");
  return environment_variable("SLURM_JOB_ID") + environment_variable("PMIX_NAMESPACE") +
         environment_variable("PMI_KVSNAME");
}

}  // namespace

void join_campaign(Options& options) {
  if (!options.share.was_given) {
    const Share task = array_task();
    const Share process = rank();
    options.share.index = task.index * process.count + process.index;
    options.share.count = task.count * process.count;
    options.is_launched = options.share.count > 1;
    const std::string launch = name_of_launch(task);
    if (options.is_launched && options.seed.empty() && !launch.empty()) {
      options.seed = std::to_string(static_cast<uint32_t>(root_seed_of(launch)));
    }
  }
  if (options.strategy_row().is_systematic && options.share.count > 1) {
    throw InputError(strategies_with(&StrategyRow::is_systematic) +
                     " cannot be split into shards. Use another strategy, or --shard 0/1");
  }
  if (options.runs < options.share.count) {
    throw InputError(fmt::format(
        "--runs is the campaign's total, and {} would leave some of the {} shards nothing to do",
        options.runs, options.share.count));
  }
  name_files_for_shard(options);
}

}  // namespace heddle::sim
