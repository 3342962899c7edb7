// What the running execution has found so far, and how it ends.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/findings.hpp"

namespace heddle::sim {

struct RecordedFinding {
  RawFinding finding;
  uint64_t trace_hash = 0;
  std::vector<Witness> last_steps;
};

struct Outcome {
  std::vector<RecordedFinding> findings;  // Obstacles too.
  std::vector<std::string> notes;
  std::vector<RawFinding> background;  // The latest notes that have witnesses.
  Census census;
  bool traps = false;  // A debugger waits for the first finding.
};

Outcome& outcome();

// Abandons every thread where it stands, and returns control to whoever began the execution.
[[noreturn]] void end_execution();

}  // namespace heddle::sim
