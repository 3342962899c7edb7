// What is kept of an execution once its memory has been rolled back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/protocol/finding.hpp"
#include "sim/protocol/statistics.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// Gives each party the place of its site, so that the finding can leave this execution.
void locate(RecordedFinding& finding);

struct Execution {
  std::vector<RecordedFinding> findings;  // Obstacles too.
  std::vector<std::string> notes;
  Statistics statistics;
  uint64_t trace_hash = 0;
  std::optional<Timeline> timeline;

  // Copies out the execution that has just ended.
  void collect();
  void add_obstacle(Cause cause, std::string message);
};

}  // namespace heddle::sim
