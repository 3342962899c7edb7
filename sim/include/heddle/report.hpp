// What an exploration found: the JSON report, as a value.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

enum class Verdict {
  kPass,
  kFail,
  kInconclusive,  // Something was not modelled, a limit was reached, or a replay diverged.
  kSkipped,       // Nothing ran: there was neither a simulator nor a GPU.
};

struct Frame {
  std::string function;
  std::string file;  // Empty where the binary has no line table.
  int line = 0;
  std::string module;
};

// A place that takes part in a finding: one of two racing accesses, a blocked thread, and so on.
struct Site {
  std::string who;
  std::string what;
  std::string file;  // The innermost frame that is the program's own.
  int line = 0;
  std::string function;
  std::vector<Frame> stack;  // Innermost first.
};

struct Finding {
  std::string kind;  // "deadlock", "race", "leak", ...
  std::string message;
  uint64_t execution = 0;  // Counted from 1.
  uint64_t occurrences = 1;
  std::string trace_hash;
  std::vector<Site> sites;
  std::vector<Site> last_steps;
  std::string output;  // The end of what the failing execution printed.
  std::vector<std::string> replay;
};

struct Report {
  Verdict verdict = Verdict::kPass;
  bool exhaustive = false;
  uint64_t executions = 0;
  double seconds = 0;
  std::string seed;
  uint64_t peak_device_bytes = 0;
  std::vector<Finding> findings;
  std::vector<Finding> obstacles;  // Why the verdict is inconclusive.
  std::vector<std::string> notes;  // These fail nothing.

  bool passed() const { return verdict == Verdict::kPass; }
  bool skipped() const { return verdict == Verdict::kSkipped; }
  bool found(std::string_view kind) const;
};

// Writes the report as `heddle check` prints it.
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace heddle
