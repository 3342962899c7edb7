// One program with one set of arguments: explored, run or replayed, as far as a finished report.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/cli/crew.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/symbolizer.hpp"

namespace heddle::sim {

// What a seed names. "7" is the first execution of that search, and "s1-..." spells one out.
// "7/3/s1-..." is one execution of the third heddle::check that "7" comes to.
struct Recording {
  uint64_t root = 0;
  uint64_t check = 0;  // From 1; 0 if it is the whole program's.
  std::optional<Script> script;
  std::vector<StepRun> steps;
};

Recording parse_recording(const std::string& seed);

class Session final : private CheckServer {
 public:
  Session(Options options, const Program& program, Symbolizer& symbolizer)
      : options_(std::move(options)), program_(program), symbolizer_(symbolizer) {}

  // If the first execution prints `last_words`, there is no second; and its output is kept.
  Report explore(uint64_t seed, const std::string& last_words = "");
  Report run_once(Recording recording, Wiring wiring);

  // Of the first execution, if it was kept.
  const std::string& output() const { return output_; }
  // Of `run_once`, if the outputs need one and the execution came to an end.
  std::optional<Timeline> take_timeline();

 private:
  Job begin_check(const std::string& options) override;
  std::optional<std::string> end_check(Harvest harvest) override;
  bool hides(Finding finding) override;

  Orders orders_for(Job job, Wiring wiring);
  void confirm(Failure& failure, std::vector<std::string>& notes);
  Report report_of(Harvest harvest, const Options& options, uint64_t check);
  void add_replay(Finding& finding, const Failure& failure, uint64_t check);
  void save_replay(Finding& finding);
  void merge_checks(Report& report);
  std::string test_name() const;
  void require_expected(Report& report) const;

  Options options_;
  const Program& program_;
  Symbolizer& symbolizer_;
  uint64_t root_ = 0;
  std::string output_;
  std::optional<Timeline> timeline_;
  std::optional<Recording> recording_;
  bool saves_replays_ = true;
  std::map<std::string, std::string> unsaved_;  // Replay files, by path.
  std::vector<Finding> hidden_;
  std::set<std::string> matched_rules_;

  uint64_t checks_ = 0;
  Options check_options_;
  Report checks_total_;
  std::optional<Report> last_failed_check_;
  std::optional<Report> replayed_check_;
};

}  // namespace heddle::sim
