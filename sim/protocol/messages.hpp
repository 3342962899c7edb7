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
#include "sim/protocol/script.hpp"
#include "sim/protocol/settings.hpp"
#include "sim/protocol/statistics.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// Names the descriptors of the socket and of the Status page, as "800,801".
inline constexpr const char* kChannelVariable = "HEDDLE_CHANNEL";

// To a question about a finding. Any other line has it reported.
inline constexpr const char* kHideAnswer = "hide";

struct Job {
  Settings settings;
  std::string strategy = "auto";
  std::optional<uint64_t> preemption_bound;
  uint64_t seed = 0;
  bool shrink = true;
  bool fork = false;  // For each execution, even where memory could be restored in place.
  bool has_suppressions = false;  // Ask about each finding.

  // Executions are numbered within a shard; this worker takes every `workers`-th one.
  uint64_t runs = UINT64_MAX;
  uint64_t worker = 0;
  uint64_t workers = 1;
  uint64_t shard = 0;
  uint64_t shards = 1;
  double seconds = 0;  // If not 0, the worker keeps this budget itself.

  // Only one execution, in detail: the script's, or else the search's first.
  bool single = false;
  std::optional<Script> script;
  std::vector<StepRun> expected_steps;
  bool debug = false;     // Trap for a debugger at the first finding.
  bool timeline = false;  // Record and send it.

  bool capture_output = false;  // Of the first execution.
  std::string last_words;       // If that output holds these, the search stops.
  bool hides_errors = false;    // Standard error was only for the loader.
  std::string private_folder;   // Empty: the program's files are real.
};

struct Failure {
  uint64_t execution = 0;                 // From 0, within the shard.
  std::vector<RecordedFinding> findings;  // Obstacles too.
  Script script;
  uint64_t preemptions = 0;
  bool final = false;  // It needs no second, detailed run, or cannot have one.
  std::vector<StepRun> steps;
};

struct Message {
  enum class Type : uint8_t {
    kHello,
    kFailure,
    kNote,
    kOutput,
    kCheck,
    kQuestion,
    kTimeline,
    kDone
  };

  Type type = Type::kHello;
  // kNote: the note. kCheck: its options. kOutput: what was captured.
  std::string text;
  std::optional<Failure> failure;
  std::optional<Timeline> timeline;
  std::optional<RecordedFinding> question;
  uint64_t executions = 0;
  Statistics statistics;
  std::vector<std::string> assumptions;  // If the search was exhaustive.
};

std::string encode(const Job& job);
std::string encode(const Message& message);
Job decode_job(const std::string& line);
Message decode_message(const std::string& line);

}  // namespace heddle::sim
