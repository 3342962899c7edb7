// What is kept of an execution once it has ended. It points at nothing in the world, so it stays
// valid when memory has been restored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/protocol/finding.hpp"
#include "sim/protocol/script.hpp"
#include "sim/protocol/statistics.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// Gives each party the place of its site, so that the finding can leave this execution.
void locate(RecordedFinding& finding);

struct Execution {
  // What happened.
  std::vector<RecordedFinding> findings;  // Obstacles too.
  std::vector<std::string> notes;
  Statistics statistics;
  uint64_t trace_hash = 0;
  std::optional<Timeline> timeline;

  // How to make it happen again. A Recorder fills these in.
  Script script;
  uint64_t choices = 0;
  uint64_t preemptions = 0;
  std::vector<StepRun> steps;  // The first ones, if they were asked for.

  // Copies what happened out of the world, whose execution has just ended.
  void collect();
  void add_obstacle(Cause cause, std::string message);
};

}  // namespace heddle::sim
