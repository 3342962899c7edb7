#include "sim/worker/process_runner.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>

#include "sim/base/stopwatch.hpp"
#include "sim/base/system_call.hpp"
#include "sim/core/outcome.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/controller.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"
#include "sim/worker/after_fork.hpp"
#include "sim/worker/observations.hpp"
#include "sim/worker/processor_limit.hpp"
#include "sim/worker/restart.hpp"

namespace heddle::sim {
namespace {

using controller::Request;

// Copying this much takes about as long as a fork and its page faults.
constexpr uint64_t kMostRestoredInPlace = 12 << 20;

// Pauses the execution at its first choice, which then falls to each execution's own chooser.
class PauseAtFirstChoice final : public Chooser {
 public:
  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    controller::request(Request::kPaused);
    return scheduler().chooser()->pick(candidates, last);
  }
  uint32_t choose(Choice choice, uint32_t options, Address subject) override {
    controller::request(Request::kPaused);
    return scheduler().chooser()->choose(choice, options, subject);
  }
};

}  // namespace

Request finish_execution(const std::function<void()>& serve_check) {
  for (;;) {
    const Request request = controller::run_program();
    if (request == Request::kEnded) send_observations();
    if (request != Request::kNested && request != Request::kRestart) return request;
    request == Request::kNested ? serve_check() : worker::restart_program();
  }
}

ProcessRunner::ProcessRunner(WorkerStatus& status, Hooks hooks, bool always_fork)
    : status_(status), hooks_(std::move(hooks)), always_fork_(always_fork) {
  take_checkpoint();
}

void ProcessRunner::take_checkpoint() {
  files_.reset();
  files_ = std::make_unique<host::FileCheckpoint>();
  controller::SideEffects& effects = controller::side_effects();
  effects.files = false;
  memory_.reset();
  if (!always_fork_ && !effects.special_mappings) {
    stacks::track_depths(host::lowest_live_address);
    memory_ = Checkpoint::take(kMostRestoredInPlace);
  }
  if (!memory_) use_forks();
  module_generation_ = module_generation();
  mapped_pages_ = mapped_pages();
  executions_ = 0;
}

void ProcessRunner::use_forks() {
  memory_.reset();
  stacks::stop_tracking();
  own_heap::share_persistent(true);
}

bool ProcessRunner::has_new_mappings() {
  // The C library adds mappings unseen, for libraries and locales. Counting pages is slow and
  // seldom shows anything new, so it is done ever less often.
  return module_generation() != module_generation_ ||
         (std::has_single_bit(executions_) && mapped_pages() != mapped_pages_);
}

void ProcessRunner::rewind() {
  if (!std::exchange(dirty_, false)) return;
  if (memory_) {
    const bool must_fork = has_new_mappings();
    stacks::update_regions();
    memory_->restore(!files_->has_positions());
    if (must_fork) use_forks();
  }
  if (std::exchange(controller::side_effects().files, false) || files_->has_positions()) {
    files_->restore();
  }
}

Execution& ProcessRunner::run(Chooser& chooser, Mode mode) {
  rewind();
  dirty_ = true;
  ++executions_;
  execution_time_ = {};
  status_.pulse = status_.pulse + 1;
  recorder_.reset(chooser, std::move(mode.recording));
  if (mode.output != nullptr) mode.output->apply();
  const auto start = [&] {
    scheduler().set_chooser(&recorder_);
    sites().set_detailed(mode.detailed || has_suppressor());
    controller::announce_remapping(memory_ != nullptr);
    if (hooks_.prepare) hooks_.prepare();
    if (mode.chooses_fill) host::choose_fill();
    return proceed(mode);
  };
  if (!memory_) {
    run_in_child(start, 0);
  } else if (!start()) {
    // A child finishes this execution, so that our own mappings still match the checkpoint.
    controller::announce_remapping(false);
    stacks::update_regions();
    own_heap::share_persistent(true);
    // With descriptors of its own, it could close no pipe: ours would keep it open.
    run_in_child([&] { proceed(mode); }, CLONE_FILES);
    memory_->restore(false);
    use_forks();
  }
  return result_;
}

bool ProcessRunner::proceed(const Mode& mode) {
  const ProcessorLimit limit(mode.processor_seconds);
  if (finish_execution(hooks_.serve_check) == Request::kRemapping) return false;
  if (mode.output != nullptr) fflush(stdout);
  host_trace_ = HostTrace::collect(execution_time_.seconds());
  result_.collect();
  return true;
}

void ProcessRunner::run_in_child(const std::function<void()>& body, int shared) {
  child_finished_ = false;
  const int parent = status_.process;
  // Not the library's fork, which would run the program's own fork handlers.
  const long child = system_call(SYS_clone, shared | SIGCHLD);
  if (child == 0) {
    settle_after_fork();
    status_.process = getpid();
    body();
    child_finished_ = true;
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(static_cast<pid_t>(child), &status, 0) < 0 && errno == EINTR) {
  }
  status_.process = parent;
  if (child_finished_) return;
  result_ = {.script = {std::move(result_.script.deviations)}};
  result_.add_obstacle(
      Cause::kExecutionLost,
      child < 0 ? fmt::format("An execution could not be forked: {}.", strerrordesc_np(-child))
                : fmt::format("An execution's process was killed from outside by signal {}. The "
                              "machine may have run out of memory.",
                              WTERMSIG(status)));
}

long ProcessRunner::fork_copy() {
  rewind();
  own_heap::share_persistent(false);
  // With no signal at its end, it is no child that the program could wait for.
  const long copy = system_call(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0) settle_after_fork();
  own_heap::share_persistent(memory_ == nullptr);
  return copy;
}

void ProcessRunner::take_over() {
  status_.process = getpid();
  if (files_->has_positions()) files_->restore();
}

void ProcessRunner::skip_shared_start() {
  rewind();
  scheduler().set_chooser(new PauseAtFirstChoice());
  sites().set_detailed(has_suppressor());
  controller::pause_before_irreversible(true);
  controller::announce_remapping(false);
  if (hooks_.prepare) hooks_.prepare();
  if (controller::run_program() != Request::kPaused) {
    // It made a choice last time. Let the execution that follows show how it differs.
    if (!memory_) _exit(1);
    dirty_ = true;
    return;
  }
  controller::pause_before_irreversible(false);
  own_heap::share_persistent(false);
  take_checkpoint();
}

}  // namespace heddle::sim
