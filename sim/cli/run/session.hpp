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

namespace heddle::sim {

// The program gave heddle::check an option that the command line would not take.
class BadCheckOption : public InputError {
 public:
  using InputError::InputError;
};

class Session final : private CheckServer {
 public:
  Session(Options options, const Program& program, Symbolizer& symbolizer);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // If the first execution prints `last_words`, there is no second; and its output is kept.
  Report explore(uint64_t seed, const std::string& last_words = "");
  Report run_once(Recording recording, ProcessIo io);

  // Of the first execution, if it was kept.
  const std::string& output() const { return output_; }
  // Of `run_once`, if the outputs need one and the execution came to an end.
  std::optional<Timeline> take_timeline();

 private:
  Job begin_check(const std::string& options) override;
  std::optional<std::string> end_check(JobResult result) override;
  bool hides(const RecordedFinding& finding) override;

  JobRequest request_for(Job job, ProcessIo io);
  void confirm(Failure& failure, std::vector<std::string>& notes);
  Report report_of(JobResult result, const Options& options, uint64_t check);
  std::string seed_of(const Failure& failure, uint64_t check) const;
  void merge_checks(Report& report);

  Options options_;
  const Program& program_;
  Symbolizer& symbolizer_;
  uint64_t root_ = 0;
  std::string output_;
  std::optional<Timeline> timeline_;
  std::optional<Recording> recording_;
  ReplayStore replays_;
  SuppressionTally suppressed_;

  // Of the program's calls of heddle::check.
  uint64_t checks_ = 0;
  Options check_options_;
  Report checks_total_;
  std::optional<Report> last_failed_check_;
  std::optional<Report> replayed_check_;
};

}  // namespace heddle::sim
