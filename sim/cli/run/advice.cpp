#include "sim/cli/run/advice.hpp"

#include "sim/cli/run/replay_store.hpp"

namespace heddle::sim {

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
  add(report.fit_bytes > options.settings.device_memory,
      "That is more than --device-memory, which `fit` takes only as the first size to try.");
}

}  // namespace heddle::sim
