// Finds uses of new host memory that nothing has written, by running a schedule again with another
// fill (host/fill.hpp) and comparing the two executions.
//
// Probes cannot tell a copy from a use, and do not see all writes. The comparison needs neither.
// When it shows a difference, bisection narrows the fill down to a block, a byte and a read.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "sim/protocol/messages.hpp"
#include "sim/worker/behavior.hpp"
#include "sim/worker/process_runner.hpp"

namespace heddle::sim {

// Like a runner, it must live in the persistent heap.
class Twins final : private Runner {
 public:
  struct Hooks {
    std::function<void()> on_difference;  // Before the many executions that narrow one down.
    std::function<bool(const Execution&)> is_new;  // Whether its finding is yet to be reported.
  };

  // Each execution of `runner` must begin at the start, since the shared start allocates too.
  Twins(ProcessRunner& runner, const Job& job, Hooks hooks)
      : runner_(runner), job_(job), hooks_(std::move(hooks)) {}

  // Of the execution that the runner has just run.
  Behavior behavior_of(const Execution& execution, const OutputRedirect& output) const;

  // The execution that reports a use of undefined memory in that schedule, if the fill shows one.
  // `known` saves running the schedule with zeros.
  std::optional<Execution> examine(const Script& schedule, uint32_t fill,
                                   const std::optional<Behavior>& known = {});

 private:
  // For the shrinker: an execution with zeros, which has a finding if its twin differs.
  Execution& run(Chooser& chooser) override;

  Behavior run_original();
  Behavior run_twin(const host::FillPlan& plan);
  host::Effect effect_of(const Behavior& twin) const;
  bool differs(const host::FillPlan& plan);

  void learn_noise();
  void shrink_schedule();
  // Lowers one limit of `plan_`, to the least value that still gives a difference.
  void bisect(uint32_t host::FillPlan::*limit, uint32_t too_low, uint32_t enough);
  bool is_mistaken_by_device();
  bool narrow();

  ProcessRunner& runner_;
  const Job& job_;
  Hooks hooks_;
  std::set<host::Effect> noise_;  // The ways in which executions differ even with the same fill.

  // Of the examination in progress.
  Script schedule_;
  std::optional<Behavior> original_;
  host::FillPlan plan_;
  Execution result_;
};

}  // namespace heddle::sim
