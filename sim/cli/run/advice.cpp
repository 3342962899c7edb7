#include "sim/cli/run/advice.hpp"

#include <algorithm>

#include "sim/cli/run/replay_store.hpp"
#include "sim/protocol/finding.hpp"

namespace heddle::sim {
namespace {

// Only NVIDIA's own libraries ask the driver for its private tables.
bool shows_static_runtime(const Finding& obstacle) {
  return has_cause(obstacle, Cause::kExportTable);
}

}  // namespace

void add_advice(Report& report, const Options& options, const Program& program) {
  const auto add = [&](bool applies, const char* note) {
    if (applies) report.notes.emplace_back(note);
  };
  add(!report.findings.empty() && program.input_bytes() > kMostReplayedInput,
      "The standard input is too large for a replay file. Give the replay the same again.");
  add(!report.passed() && options.command == Command::kCheck && program.elf().has_googletest,
      "This GoogleTest binary was explored as one program. `heddle test` explores each test by "
      "itself.");
  add(!report.findings.empty() && program.kept_inputs().has_other_than_standard_input(),
      "The program read a pipe, which no replay file holds. Give the replay the same input again.");
  add(std::ranges::any_of(report.obstacles, shows_static_runtime),
      "A library probably has the CUDA runtime linked in statically. `heddle doctor` names it, and "
      "says whether another build can help.");
  add(report.fit_bytes > options.settings.device_memory,
      "That is more than --device-memory, which `fit` takes only as the first size to try.");
}

}  // namespace heddle::sim
