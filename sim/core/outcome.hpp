// What the running execution has found so far, and how it ends.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/findings.hpp"

namespace heddle::sim {

struct Outcome {
  std::vector<RecordedFinding> findings;  // Obstacles too.
  std::vector<std::string> notes;
  std::vector<BackgroundNote> background;  // The latest notes that have parties.
  bool lost_background = false;            // There were more, between the first and the second.
  Statistics statistics;
  bool traps = false;  // Stop in the debugger at the first finding.
  // Set once a long time-out has rung early: the index of the first finding that is only held.
  std::optional<size_t> held_from;
  bool gave_up = false;  // The program then failed by its own account, and those were dropped.
};

Outcome& outcome();

// Decides which findings are treated as if their kind were ignored. It goes by their sites, so with
// one every execution is detailed.
void set_suppressor(bool (*hides)(const RawFinding&));
bool has_suppressor();
// Whether an execution can outlive a finding of a kind that is wanted.
bool may_go_on_after_findings();

// A long time-out has rung early. The program may now give up and tear down, which is no bug. So
// findings no longer end the execution, and count only if it does not fail by its own account.
void hold_findings();
// The program has failed by its own account, as when a test has. If findings are being held, this
// drops them and ends the execution. Otherwise it returns.
void end_if_program_gave_up();

// Abandons every thread where it stands, and returns control to whoever began the execution.
[[noreturn]] void end_execution();

}  // namespace heddle::sim
