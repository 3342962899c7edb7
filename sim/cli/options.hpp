// The options of the commands that run a program, and how to spell them again for a replay.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/cli/run/suppressions.hpp"
#include "sim/protocol/messages.hpp"

namespace heddle::sim {

enum class Command { kCheck, kTest, kRun, kReplay, kFit, kMerge, kDoctor };

struct Outputs {
  std::string json;
  std::string junit;
  std::string html;
  std::string perfetto;
  std::string memory_snapshot;
  std::string suppressions;
  std::string replay;

  bool need_timeline() const {
    return !html.empty() || !perfetto.empty() || !memory_snapshot.empty();
  }
  // Those that were asked for.
  std::vector<std::string*> named();
};

struct Options {
  Command command = Command::kCheck;
  Settings settings;
  std::string strategy = "auto";
  std::optional<uint64_t> preemption_bound;
  std::string seed;  // As typed; empty if it was not.
  std::optional<uint64_t> runs;
  std::optional<double> seconds;
  std::optional<uint64_t> jobs;
  uint64_t shard = 0;
  uint64_t shards = 1;
  bool has_shard = false;    // On the command line.
  bool is_launched = false;  // The shard comes from mpirun or Slurm.
  bool shrink = true;
  bool fork = false;
  bool debug = false;
  bool lists_modelled = false;
  std::optional<double> stall_seconds;
  uint64_t host_memory = uint64_t{8} << 30;
  Suppressions suppressions;
  Outputs outputs;
  std::vector<std::string> files;    // What is named before `--`.
  std::vector<std::string> program;  // With its arguments.
  // From a replay file: where to start the program, if not here, and its standard input.
  std::string directory;
  std::optional<std::string> input;

  bool is_systematic() const { return strategy == "dfs" || strategy == "dpor"; }
};

// Thrown to leave after printing help or the version.
struct Finished {};

// These throw an InputError for bad usage.
Options parse_command_line(const std::vector<std::string>& arguments);
// `base`, changed by more options of `heddle check`.
Options with_arguments(Options base, const std::vector<std::string>& arguments);

// The options that a replay needs, where they are not the defaults.
std::vector<std::string> spell_settings(const Settings& settings);
// Those that it also needs to pass through earlier calls of heddle::check.
std::vector<std::string> spell_search(const Options& options);

// All of a job that does not depend on the worker.
Job job_for(const Options& options, uint64_t seed);

}  // namespace heddle::sim
