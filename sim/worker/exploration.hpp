// One worker's share of a search: the loop over executions, and what it does with their findings.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "sim/base/stopwatch.hpp"
#include "sim/protocol/channel.hpp"
#include "sim/protocol/messages.hpp"
#include "sim/search/strategy.hpp"
#include "sim/worker/process_runner.hpp"
#include "sim/worker/twin_search.hpp"

namespace heddle::sim {

// A worker's connection to the `heddle` command.
struct Link {
  Channel channel;
  Status* status = nullptr;
  WorkerStatus* own = nullptr;
  uint64_t checks_served = 0;

  void send(const Message& message) const;
};

// Like a runner, it must live in the persistent heap.
class Exploration {
 public:
  // An exploration that is `nested` serves a heddle::check. No other process can reach its starting
  // state, so it runs the detailed executions itself.
  Exploration(Link& link, Job job, bool nested, ProcessRunner::Hooks hooks);

  // Explores, and sends the results. A nested one then leaves the program as it found it.
  void run();

 private:
  bool is_wanted(uint64_t number) const;
  // Under --keep-going every execution needs its sites, and a skipped start leaves none.
  bool may_skip_shared_start() const { return !nested_ && !job_.settings.keep_going; }
  void run_search();
  void run_single();
  // `number` counts within the share, and `index` within the campaign. Returns false if the
  // strategy abandoned the execution, which then does not count.
  bool run_execution(uint64_t number, uint64_t index);
  bool has_new_finding(const Execution& execution) const;
  // Returns whether the search goes on.
  bool handle_failure(Execution execution, uint64_t number, bool is_final);
  void add_detail(Execution& failing);
  void check_determinism(const Execution& execution, uint64_t number);
  void report_nondeterminism(const Script& script, const std::vector<StepRun>& steps,
                             uint64_t number);
  void tally(const Execution& execution);

  Link& link_;
  Job job_;
  bool nested_;
  uint64_t checks_before_;
  Stopwatch stopwatch_;
  std::unique_ptr<OutputRedirect> silence_;
  std::unique_ptr<ProcessRunner> runner_;
  std::unique_ptr<TwinSearch> twins_;
  std::unique_ptr<Strategy> strategy_;
  Message done_ = {.type = Message::Type::kDone};
  std::string first_output_;
  bool stopped_ = false;
  bool skipped_start_ = false;
  std::set<std::string> sent_;  // Notes, and the fingerprints of findings.
};

// The message that tells of a failing execution. See Failure::final.
Message failure_message(Execution execution, uint64_t number, bool is_final);
// The chooser of a job's single execution.
std::unique_ptr<Chooser> make_single_chooser(const Job& job);
// Adds an obstacle if an execution that followed the job's script has turned out otherwise.
void check_script_held(const Job& job, Execution& execution);

}  // namespace heddle::sim
