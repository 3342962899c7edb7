// One program with one set of arguments: explored, run or replayed, as far as a finished report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/base/input_error.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/replay_store.hpp"
#include "sim/cli/run/seeds.hpp"
#include "sim/cli/run/suppression_tally.hpp"
#include "sim/cli/run/symbolizer.hpp"
#include "sim/cli/run/worker_pool.hpp"
#include "sim/cli/test/test_judge.hpp"

namespace heddle::sim {

// The program gave heddle::check an option that the command line would not take.
class BadCheckOption : public InputError {
 public:
  using InputError::InputError;
};

inline constexpr const char* kUnconfirmedNote =
    "A finding did not come back when its execution was run again in a new process, so its replay "
    "may not work and its places may be missing. The program may depend on the addresses of "
    "globals, on uninitialised stack memory, or on a changing file.";

// A session does one of `explore` and `run_once`, and only once.
class Session final : private WorkerRequests {
 public:
  Session(Options options, const Program& program, Symbolizer& symbolizer, Query query = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The whole search. It includes `save_replays` and `require_expected`.
  Report explore(uint64_t seed);
  Report run_once(Recording recording, ProcessIo io);

  // Writes the replay files that the report's findings name.
  void save_replays(Report& report);
  // Fails a report that passed without a finding that the suppressions expect.
  void require_expected(Report& report) const { suppressed_.require_expected(report); }

  // There is one if the options name a test.
  const std::optional<TestJudge>& test_judge() const { return test_judge_; }
  // What the execution printed, after a `run_once` that hides it.
  const std::string& output() const { return output_; }
  // Of `run_once`, if the outputs need one and the execution came to an end.
  std::optional<Timeline> take_timeline();

 private:
  Job begin_check(const std::string& options) override;
  std::optional<std::string> end_check(JobResult result) override;
  bool hides(const RecordedFinding& finding) override;
  std::optional<RecordedFinding> judge(const Results& results) override;

  Report search(Job job);
  JobRequest request_for(Job job, ProcessIo io);
  void confirm(Failure& failure, std::vector<std::string>& notes);
  Report report_of(JobResult result, const Options& options, uint64_t check);
  std::string seed_of(const Failure& failure, uint64_t check) const;
  void merge_checks(Report& report);

  Options options_;
  const Program& program_;
  Symbolizer& symbolizer_;
  Query query_;
  std::optional<TestJudge> test_judge_;
  uint64_t root_ = 0;  // The seed of the search.
  std::string output_;
  std::optional<Timeline> timeline_;
  std::optional<Recording> recording_;
  ReplayStore replays_;
  SuppressionTally suppressed_;

  // Of the program's calls of heddle::check.
  uint64_t checks_ = 0;
  Options check_options_;  // Of the latest call.
  Report checks_total_;
  std::optional<Report> last_failed_check_;
  std::optional<Report> replayed_check_;
};

}  // namespace heddle::sim
