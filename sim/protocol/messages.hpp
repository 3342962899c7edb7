// What `heddle` and its workers say to each other: one line of JSON a message, over a socket.
//
// A worker is the checked program with the simulator preloaded. It reads a Job, greets, sends what
// it finds, and says when it is done. When the program calls heddle::check, the worker asks for
// another Job, does it, says that it is done, and reads back that job's report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/protocol/moved_path.hpp"
#include "sim/protocol/observations.hpp"
#include "sim/protocol/options.hpp"
#include "sim/protocol/results.hpp"
#include "sim/protocol/script.hpp"
#include "sim/protocol/settings.hpp"
#include "sim/protocol/statistics.hpp"
#include "sim/protocol/strategies.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// Names the descriptors of the socket and of the Status page, as "800,801".
inline constexpr const char* kChannelVariable = "HEDDLE_CHANNEL";

// The answer to a kQuestion that hides the finding. Any other line has it reported.
inline constexpr const char* kHideAnswer = "hide";

inline constexpr uint64_t kUnlimitedRuns = UINT64_MAX;

// One machine's part of a campaign: it takes every `count`-th execution, beginning at `index`.
struct Share {
  uint64_t index = 0;
  uint64_t count = 1;
  bool was_given = false;  // By --shard, which overrides what mpirun or Slurm says.

  bool operator==(const Share&) const = default;
};

// What one worker is to do.
struct Job {
  Settings settings;
  // Here `runs` counts only this share's executions. `seconds` is set only for the search of a
  // heddle::check: otherwise the command watches the time.
  HEDDLE_SEARCH_OPTIONS(HEDDLE_OPTION_MEMBER)
  HEDDLE_WORKER_OPTIONS(HEDDLE_OPTION_MEMBER)
  uint64_t seed = 0;
  bool has_suppressions = false;  // Ask the command about each finding.

  // Executions are numbered within a share; this worker takes every `workers`-th one.
  uint64_t worker = 0;
  uint64_t workers = 1;

  // Only one execution, in detail: the script's, or else the search's first.
  bool single = false;
  std::optional<Script> script;
  std::vector<StepRun> expected_steps;
  std::vector<MovedPath> moved_paths;
  bool debug = false;     // Trap for a debugger at the first finding.
  bool timeline = false;  // Record and send it.

  bool capture_output = false;  // Of the first execution.
  // Standard error now leads to the command, for the loader's complaints. The worker keeps it for
  // its own, and gives the program's errors to standard output.
  bool hides_errors = false;
  std::string private_folder;    // For the files that the program writes. If empty, they are real.
  ResultSources result_sources;  // If there are any, the command judges each execution by them.
  bool may_exec = false;         // Keep a copy of the program's start, for a child that calls exec.
};

// An execution that had findings or obstacles.
struct Failure {
  uint64_t execution = 0;                 // From 0, within the share.
  std::vector<RecordedFinding> findings;  // Obstacles too.
  Script script;
  uint64_t preemptions = 0;
  bool final = false;  // It needs no second, detailed run, or cannot have one.
  std::vector<StepRun> steps;
};

// A child of the program sends these two to the worker that forked it; see
// worker/child_process.hpp.
struct ChildChoice {
  uint8_t kind = 0;  // A Choice.
  uint32_t options = 0;
  uint64_t subject = 0;
};
struct ChildEnd {
  std::optional<int> wait_status;  // None if a finding ended it.
  std::vector<RecordedFinding> findings;
  std::vector<std::string> notes;
  uint64_t time = 0;
  std::vector<std::string> changed_files;
  // These two let a twin see what the child did with unwritten memory.
  uint64_t access_digest = 0;
  uint32_t suspect_reads = 0;
};

struct Message {
  enum class Type : uint8_t {
    kHello,      // The simulator has loaded.
    kFailure,    // It replaces an earlier one of the same execution.
    kNote,       // `text` is a note for the report.
    kOutput,     // `text` is what the first execution printed.
    kCheck,      // The program called heddle::check. `text` holds the options, one a line.
    kQuestion,   // Does a suppression hide the finding in `question`?
    kTimeline,   // Of a single execution.
    kDone,       // With `executions`, `statistics` and `assumptions`.
    kResults,    // An execution has exited with `results`. The answer is a kJudgement.
    kJudgement,  // `judgement` is what those results show to be wrong, if anything.
    kChoice,     // The answer is the number of an option.
    kChildEnd,
    kObservations,
    // `text` names input that can be read only once; see host/input.hpp. The answer is a kInput
    // with the path of the file that holds it, or a kNoInput with the reason why there is none.
    kInput,
    kNoInput,
  };

  Type type = Type::kHello;
  std::string text;
  std::optional<Failure> failure;
  std::optional<Timeline> timeline;
  std::optional<RecordedFinding> question;
  std::optional<Observations> observations;
  std::optional<Results> results;
  std::optional<RecordedFinding> judgement;
  std::optional<ChildChoice> choice;
  std::optional<ChildEnd> child_end;
  uint64_t executions = 0;
  Statistics statistics;
  std::vector<std::string> assumptions;  // If the search was exhaustive.
};

std::string encode(const Job& job);
std::string encode(const Message& message);
Job decode_job(const std::string& line);
Message decode_message(const std::string& line);

}  // namespace heddle::sim
