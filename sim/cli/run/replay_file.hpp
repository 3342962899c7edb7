// A saved execution. docs/reports.md describes the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/cli/run/surroundings.hpp"
#include "sim/protocol/script.hpp"

namespace heddle::sim {

struct ReplayFile {
  std::string version;  // Of the Heddle that wrote it.
  std::string kind;     // Of the finding, for the reader.
  std::string trace_hash;
  std::vector<std::string> program;
  std::string directory;             // Where it was started.
  std::vector<std::string> options;  // Of `heddle replay`.
  std::string suppressions;          // Their text, since the files may not come along.
  std::optional<std::string> input;  // Standard input, unless there was too much.
  Surroundings surroundings;
  std::string seed;
  std::vector<StepRun> steps;  // The first 50,000 runs.
};

std::string to_json(ReplayFile file);
// Whether a JSON report can hold these words byte for byte.
bool fit_in_report(const std::vector<std::string>& words);
// Throws an InputError that names the damaged place.
ReplayFile replay_from_json(std::string_view text);

}  // namespace heddle::sim
