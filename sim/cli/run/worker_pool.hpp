// Starts the workers for one job, and gathers what they say until it is done or out of time.
#pragma once

#include <functional>
#include <memory>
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
  std::string output;
  std::optional<Timeline> timeline;
  double seconds = 0;
  bool served_checks = false;

  void add(Message message);
};

// Answers the program's calls of heddle::check, and the workers' questions about findings.
class CheckServer {
 public:
  virtual ~CheckServer() = default;

  virtual Job begin_check(const std::string& options) = 0;
  // The JSON report for the program; or nothing, to stop it there.
  virtual std::optional<std::string> end_check(JobResult result) = 0;
  virtual bool hides(const RecordedFinding& finding) = 0;
};

struct JobRequest {
  const Program& program;
  std::vector<std::string> arguments;
  Job job;  // Its `workers` are started, and its `seconds` are kept here.
  ProcessIo io;
  double stall_seconds = 0;
  uint64_t host_memory = 0;
  CheckServer* checks = nullptr;
  bool has_suppressions = false;
  bool shows_progress = false;
};

JobResult run_workers(const JobRequest& request);

}  // namespace heddle::sim
