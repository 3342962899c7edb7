// One worker's share of a search: the loop over executions, and what it does with their findings.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "sim/base/stopwatch.hpp"
#include "sim/protocol/channel.hpp"
#include "sim/protocol/messages.hpp"
#include "sim/search/strategy.hpp"
#include "sim/worker/executor.hpp"

namespace heddle::sim {

// What a worker has of `heddle`.
struct Link {
  Channel channel;
  Status* status = nullptr;
  WorkerStatus* own = nullptr;
  uint64_t checks_served = 0;

  void send(const Message& message) const;
};

// Like an executor, it must live in the persistent heap.
class Exploration {
 public:
  // An exploration that is `nested` serves a heddle::check. No other process can reach its starting
  // state, so it runs the detailed executions itself.
  Exploration(Link& link, Job job, bool nested, Executor::Hooks hooks);

  // Sends all its messages, and leaves the program as it found it if it is nested.
  void run();

 private:
  bool is_wanted(uint64_t number) const;
  void run_search();
  void run_single();
  // Returns whether it counts.
  bool run_execution(uint64_t number);
  // Returns whether the search goes on.
  bool handle_failure(Failure failure);
  void add_detail(Failure& failure);
  void check_determinism(uint64_t number);
  void report_nondeterminism(const Script& script, uint64_t number);
  void tally(const Execution& execution);
  Failure failure_of(Execution& execution, uint64_t number) const;

  Link& link_;
  Job job_;
  bool nested_;
  uint64_t checks_before_;
  Stopwatch stopwatch_;
  std::unique_ptr<OutputRedirect> silence_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Strategy> strategy_;
  Message done_ = {.type = Message::Type::kDone};
  std::string first_output_;
  bool stopped_ = false;
  bool skipped_start_ = false;
  std::set<std::string> sent_;
};

// The chooser of a job's single execution.
std::unique_ptr<Chooser> make_single_chooser(const Job& job);
// Adds an obstacle if an execution that followed the job's script has turned out otherwise.
void check_script_held(const Job& job, Execution& execution);

}  // namespace heddle::sim
