// Runs the program again and again from the state in which it now waits.
//
// The fast way restores memory in place. If there is too much of it, or an execution does what that
// cannot undo, each execution runs in a forked child instead. The persistent heap is then shared
// with the child, so an executor and the choosers given to it must live there, never on a stack.
#pragma once

#include <functional>
#include <memory>

#include "sim/core/execution.hpp"
#include "sim/host/files.hpp"
#include "sim/process/checkpoint.hpp"
#include "sim/protocol/status.hpp"
#include "sim/search/runner.hpp"
#include "sim/worker/output.hpp"

namespace heddle::sim {

class Executor final : public Runner {
 public:
  struct Hooks {
    std::function<void()> prepare;      // Just before each execution.
    std::function<void()> serve_check;  // The program has called heddle::check.
  };
  struct Mode {
    bool detailed = false;
    bool log_steps = false;
    std::vector<StepRun> expected_steps;
    const OutputRedirect* output = nullptr;
  };

  Executor(WorkerStatus& status, Hooks hooks, bool always_fork);

  // The result is good until the next call.
  Execution& execute(Chooser& chooser, Mode mode);
  Execution& run(Chooser& chooser) override { return execute(chooser, {}); }
  // Of the last execution.
  const Recorder& recorder() const override { return recorder_; }
  Script script() const override;
  uint64_t steps() const override { return result_.statistics.steps; }

  // Lets later executions begin at the program's first choice or use of a file: until then they are
  // all the same. The program must have one, and what it does before will have no sites.
  void skip_common_start();

  // Leaves the program as it was at the start.
  void rewind();

 private:
  void take_checkpoint();
  void use_forks();
  void run_to_end(const Mode& mode);
  void run_in_child(const Mode& mode);
  bool left_residue();

  WorkerStatus& status_;
  Hooks hooks_;
  bool always_fork_;
  std::unique_ptr<Checkpoint> memory_;  // Null: fork.
  std::unique_ptr<host::FileCheckpoint> files_;
  bool dirty_ = false;
  uint64_t executions_ = 0;
  uint64_t module_generation_ = 0;
  uint64_t mapped_pages_ = 0;
  Recorder recorder_;
  Execution result_;
  bool child_finished_ = false;
};

// Continues the program to the end of its execution, with no way back.
void finish_execution(const std::function<void()>& serve_check);

}  // namespace heddle::sim
