// Starts the workers for one job, and gathers what they say until it is done or out of time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/cli/run/watchdog.hpp"
#include "sim/cli/run/worker_process.hpp"

namespace heddle::sim {

// What came of a job, before it is a report.
struct JobResult {
  std::vector<Failure> failures;  // In order of execution.
  std::vector<std::string> notes;
  std::vector<std::string> assumptions;
  uint64_t executions = 0;
  Statistics statistics;
  Observations observations;
  std::string output;
  std::optional<Timeline> timeline;
  double seconds = 0;
  bool served_checks = false;

  void add(Message message);
};

// Answers what workers ask for: the program's calls of heddle::check, and questions about findings.
class WorkerRequests {
 public:
  virtual ~WorkerRequests() = default;

  // `options` are those of `heddle check`, one a line.
  virtual Job begin_check(const std::string& options) = 0;
  // The JSON report for the program; or nothing, to stop it there.
  virtual std::optional<std::string> end_check(JobResult result) = 0;
  // Whether a suppression hides the finding.
  virtual bool hides(const RecordedFinding& finding) = 0;
  // What an execution's results show to be wrong, if anything.
  virtual std::optional<RecordedFinding> judge(const Results& results) = 0;
};

struct JobRequest {
  WorkerLaunch launch;
  Job job;  // The pool starts its `workers`, and stops them after its `seconds`.
  WorkerRequests& answerer;
  bool shows_progress = false;
};

JobResult run_workers(const JobRequest& request);

}  // namespace heddle::sim
