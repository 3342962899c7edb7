// Runs the checked program again and again from the state in which it now waits.
//
// The fast way restores memory in place. If there is too much of it, or an execution changes the
// process's mappings, each execution runs in a forked child instead. The persistent heap is then
// shared with the child, so a runner and the choosers given to it must live there, never on a
// stack.
#pragma once

#include <functional>
#include <memory>

#include "sim/base/stopwatch.hpp"
#include "sim/host/files.hpp"
#include "sim/process/checkpoint.hpp"
#include "sim/process/controller.hpp"
#include "sim/protocol/status.hpp"
#include "sim/search/recorder.hpp"
#include "sim/search/runner.hpp"
#include "sim/worker/behavior.hpp"
#include "sim/worker/output.hpp"

namespace heddle::sim {

class ProcessRunner final : public Runner {
 public:
  struct Hooks {
    std::function<void()> prepare;      // Just before each execution.
    std::function<void()> serve_check;  // The program has called heddle::check.
  };
  struct Mode {
    bool detailed = false;  // Take a stack trace at every site.
    Recorder::Mode recording;
    const OutputRedirect* output = nullptr;
    bool chooses_fill = false;     // Only for a chooser that follows a script.
    double processor_seconds = 0;  // If not 0, it counts as stalled after so many.
  };

  ProcessRunner(WorkerStatus& status, Hooks hooks, bool always_fork);

  Execution& run(Chooser& chooser) override { return run(chooser, {}); }
  Execution& run(Chooser& chooser, Mode mode);
  // Of the last execution, if its output was kept.
  const HostTrace& host_trace() const { return host_trace_; }

  // Runs the start that all executions share one last time, and lets later ones begin where it
  // ends: at the program's first choice, or before its first side effect that cannot be undone. The
  // program must make a choice. What it does in the shared start will have no sites.
  void skip_shared_start();

  // Leaves the program as it was at the start.
  void rewind();

  // Forks a process whose runner keeps the present starting point, and returns as `fork` does. The
  // two share their files, so they must take turns: one rewinds, and then the other takes over.
  long fork_copy();
  void take_over();

 private:
  void take_checkpoint();
  void use_forks();
  // Continues the execution in this process. False if it has stopped short of changing mappings.
  bool proceed(const Mode& mode);
  // `shared` holds flags of clone(2).
  void run_in_child(const std::function<void()>& body, int shared);
  bool has_new_mappings();

  WorkerStatus& status_;
  Hooks hooks_;
  bool always_fork_;
  std::unique_ptr<Checkpoint> memory_;  // Null: fork.
  std::unique_ptr<host::FileCheckpoint> files_;
  bool dirty_ = false;  // The program has run since the checkpoint was last restored.
  // Since, and as at, the checkpoint.
  uint64_t executions_ = 0;
  uint64_t module_generation_ = 0;
  uint64_t mapped_pages_ = 0;
  Execution result_;
  HostTrace host_trace_;
  Stopwatch execution_time_;  // An execution may begin in one process and end in another.
  Recorder recorder_{result_};
  bool child_finished_ = false;
};

// Continues the program, serving its calls of heddle::check, until it makes any other request.
controller::Request finish_execution(const std::function<void()>& serve_check);

}  // namespace heddle::sim
