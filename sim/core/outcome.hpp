// What the running execution has found so far, and how it ends.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/findings.hpp"

namespace heddle::sim {

struct Outcome {
  std::vector<RecordedFinding> findings;  // Obstacles too.
  std::vector<std::string> notes;
  std::vector<BackgroundNote> background;  // The latest notes that have parties.
  Statistics statistics;
  bool traps = false;  // Stop in the debugger at the first finding.
};

Outcome& outcome();

// Decides which findings are treated as if their kind were ignored. It goes by their sites, so with
// one every execution is detailed.
void set_suppressor(bool (*hides)(const RawFinding&));
bool has_suppressor();
// Whether an execution can outlive a finding of a kind that is wanted.
bool may_go_on_after_findings();

// Abandons every thread where it stands, and returns control to whoever began the execution.
[[noreturn]] void end_execution();

}  // namespace heddle::sim
