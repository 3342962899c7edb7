#include "sim/cli/run/worker_pool.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <memory>

#include "sim/base/input_error.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/progress.hpp"
#include "sim/report/fold.hpp"

namespace heddle::sim {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr double kGraceSeconds = 3;  // For the executions that are running when --time runs out.

Failure obstacle(Cause cause, std::string message, uint64_t execution) {
  return {.execution = execution, .findings = {{{cause, std::move(message)}}}, .final = true};
}

// A stalled worker can tell where the program is. Only the command knows why it was stopped.
void explain_stall(Failure& failure, Cause cause, const char* message) {
  for (RecordedFinding& finding : failure.findings) {
    if (finding.cause != Cause::kStalled) continue;
    finding.cause = cause;
    finding.message = message;
  }
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

class WorkerPool {
 public:
  explicit WorkerPool(const JobRequest& request)
      : request_(request), progress_(request.shows_progress) {}

  JobResult run() {
    start_worker();
    while (std::ranges::any_of(workers_, &Worker::active) || may_start_more()) {
      while (may_start_more()) start_worker();
      poll_workers();
      if (!request_.launch.io.debugger) supervise();
      progress_.show(executions(), request_.job.runs, stopwatch_.seconds(), request_.job.seconds);
    }
    return finish();
  }

 private:
  struct Worker {
    std::unique_ptr<WorkerProcess> process;
    WorkerStatus* status;
    Watchdog watchdog;
    bool has_loaded = false;  // The simulator has started in it.
    bool active = true;
    bool has_sent_failure = false;
    bool is_overdue = false;         // It was stuck in one step when --time ran out.
    uint64_t executions = 0;         // As last seen.
    Stopwatch since_execution;       // Since `executions` last changed.
    std::optional<JobResult> check;  // While it explores the body of a heddle::check.
    Stopwatch check_time;
  };

  // A program that calls heddle::check is run once, so first see whether it does.
  bool may_start_more() const {
    return workers_.size() < request_.job.workers && status_->stop_at == UINT64_MAX &&
           result_.failures.empty() && !result_.served_checks &&
           (!request_.launch.program.may_call_check() || executions() > 0);
  }

  void start_worker() {
    Job job = request_.job;
    job.worker = workers_.size();
    job.seconds = 0;
    job.capture_output = job.capture_output && job.worker == 0;
    WorkerStatus& status = status_->workers[job.worker];
    workers_.push_back({std::make_unique<WorkerProcess>(request_.launch, job, status_), &status,
                        Watchdog(status, job.stall_seconds, job.host_memory)});
  }

  uint64_t executions() const {
    uint64_t total = 0;
    for (const Worker& worker : workers_) total += worker.status->executions;
    return total;
  }

  uint64_t running_execution(const Worker& worker) const {
    return (&worker - workers_.data()) + worker.status->executions * request_.job.workers;
  }

  void poll_workers() {
    std::vector<pollfd> requests;
    for (const Worker& worker : workers_) {
      requests.push_back({worker.active ? worker.process->channel().descriptor() : -1, POLLIN, 0});
    }
    if (poll(requests.data(), requests.size(), kPollMilliseconds) <= 0) return;
    for (size_t index = 0; index < requests.size(); ++index) {
      Worker& worker = workers_[index];
      if (requests[index].revents == 0 || !worker.active) continue;
      Channel& channel = worker.process->channel();
      if (!channel.receive()) handle_exit(worker);
      for (std::optional<std::string> line; worker.active && (line = channel.take_line());) {
        handle_message(worker, decode_message(*line));
        worker.watchdog.restart();
      }
    }
  }

  void handle_message(Worker& worker, Message message) {
    const Message::Type type = message.type;
    if (message.failure && worker.is_overdue) {
      explain_stall(
          *message.failure, Cause::kStalledAtDeadline,
          "When --time ran out, a thread had long run or blocked with no scheduling point.");
    } else if (message.failure && worker.watchdog.saw_flood()) {
      explain_stall(*message.failure, Cause::kEndlessOutput,
                    "A thread printed or wrote for longer than --stall with no scheduling point, "
                    "and may never stop.");
    }
    if (type == Message::Type::kHello) {
      worker.has_loaded = true;
    } else if (message.question) {
      const bool hides = request_.answerer.hides(*message.question);
      worker.process->channel().send(hides ? kHideAnswer : "");
    } else if (message.results) {
      worker.process->channel().send(
          encode(Message{.type = Message::Type::kJudgement,
                         .judgement = request_.answerer.judge(*message.results)}));
    } else if (type == Message::Type::kInput) {
      answer_with_input(worker, message.text);
    } else if (type == Message::Type::kCheck) {
      result_.served_checks = true;
      worker.check.emplace();
      worker.check_time = {};
      worker.process->channel().send(encode(request_.answerer.begin_check(message.text)));
    } else if (worker.check) {
      worker.check->executions += message.executions;
      worker.check->add(std::move(message));
      if (type == Message::Type::kDone) end_check(worker);
    } else {
      worker.has_sent_failure = worker.has_sent_failure || type == Message::Type::kFailure;
      result_.add(std::move(message));
      if (type == Message::Type::kDone) stop(worker);
    }
  }

  // The wait for input is no stall, and is not taken out of the search's time.
  void answer_with_input(Worker& worker, const std::string& source) {
    KeptInputs& inputs = request_.launch.program.kept_inputs();
    worker.process->channel().send(encode(inputs.keep(source, request_.job.stall_seconds)));
    if (executions() == 0) stopwatch_ = {};
    for (Worker& other : workers_) {
      other.watchdog.restart();
      other.since_execution = {};
    }
  }

  void end_check(Worker& worker) {
    worker.check->seconds = worker.check_time.seconds();
    const std::optional<std::string> report =
        request_.answerer.end_check(*std::exchange(worker.check, std::nullopt));
    if (!report) return stop(worker);
    worker.process->channel().send(*report);
  }

  static void stop(Worker& worker) {
    worker.process->stop();
    worker.active = false;
  }

  void give_up_on(Worker& worker, Cause cause, std::string message) {
    stop(worker);
    // It was only shrinking a finding that it has already sent.
    if (worker.status->has_news && worker.has_sent_failure) return;
    const uint64_t execution = running_execution(worker);
    result_.failures.push_back(obstacle(cause, std::move(message), execution));
    // After a lost worker the others go on: they may yet find something.
    if (kind_of(cause) == Kind::kLimit) status_->lower_stop(execution);
  }

  void handle_exit(Worker& worker) {
    const int status = worker.process->stop();
    if (request_.launch.io.debugger) return stop(worker);
    const bool was_killed =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    if (!worker.has_loaded && !was_killed) {
      throw InputError(fmt::format("{} {} before the simulator could start. {}",
                                   request_.launch.program.path().string(), describe_end(status),
                                   worker.process->early_errors()));
    }
    give_up_on(worker, Cause::kWorkerLost,
               fmt::format("Worker {} {}, so its share of the search is unfinished. {}",
                           &worker - workers_.data(), describe_end(status),
                           was_killed ? "The machine may have run out of memory."
                                      : worker.process->early_errors()));
  }

  // The worker's current step has taken half the budget, and several times what whole executions
  // take.
  bool seems_hung(const Worker& worker) const {
    const double stalled = worker.watchdog.seconds_stalled();
    if (stalled <= std::max(0.5, request_.job.seconds / 2)) return false;
    return executions() == 0 || stalled > 4 * stopwatch_.seconds() * workers_.size() / executions();
  }

  // When --time has run out, an execution may still be on its way to a hang. So it is left out only
  // after a while, and only if it is no longer than those that ended.
  bool may_be_left_out(const Worker& worker) const {
    if (executions() == 0 || !result_.failures.empty() || since_interrupt_) return true;
    return stopwatch_.seconds() > request_.job.seconds + kGraceSeconds &&
           worker.since_execution.seconds() <= longest_execution_;
  }

  // It has had its while, and is out of all proportion.
  bool seems_endless(const Worker& worker) const {
    constexpr double kOutOfProportion = 4;
    return stopwatch_.seconds() > request_.job.seconds + kGraceSeconds &&
           worker.since_execution.seconds() >
               std::max(kOutOfProportion * longest_execution_, request_.job.seconds / 2);
  }

  // Stops workers that are out of time, no longer needed, stuck or too large.
  void supervise() {
    const bool interrupted = was_interrupted();
    const bool late = request_.job.seconds != 0 && !result_.served_checks &&
                      stopwatch_.seconds() > request_.job.seconds;
    if (interrupted) status_->interrupted = true;
    if (late || interrupted) status_->lower_stop(0);
    if (interrupted && !since_interrupt_) since_interrupt_.emplace();
    for (Worker& worker : workers_) {
      if (!worker.active) continue;
      const bool is_needed =
          worker.status->has_news || worker.check || running_execution(worker) < status_->stop_at;
      // Running out of time must not pass off a hang as a success.
      const bool hangs = late && seems_hung(worker);
      if (hangs) {
        worker.is_overdue = true;
        worker.watchdog.set_stall_seconds(0);
      }
      const uint64_t finished = worker.status->executions;
      if (std::exchange(worker.executions, finished) != finished) {
        longest_execution_ = std::max(longest_execution_, worker.since_execution.seconds());
        worker.since_execution = {};
      }
      const bool is_finishing = late && !is_needed && !hangs && !may_be_left_out(worker);
      if (is_finishing && seems_endless(worker)) {
        give_up_on(worker, Cause::kEndlessExecution,
                   "When --time ran out, one execution had taken far longer than the others, and "
                   "may never end.");
      } else if ((!is_needed && !hangs && !is_finishing) ||
                 (since_interrupt_ && since_interrupt_->seconds() > 1)) {
        stop_and_drain(worker);
      } else {
        consult_watchdog(worker);
      }
    }
  }

  void consult_watchdog(Worker& worker) {
    const Watchdog::Complaint complaint = worker.watchdog.check();
    if (complaint == Watchdog::Complaint::kStalled) {
      give_up_on(worker, Cause::kWorkerUnresponsive,
                 "One step ran or blocked for longer than --stall.");
    } else if (complaint == Watchdog::Complaint::kOverweight) {
      give_up_on(worker, Cause::kWorkerTooLarge,
                 "A worker took more host memory than --host-memory allows.");
    }
  }

  // Stops a worker that is no longer needed, and keeps what it has sent since the last poll.
  void stop_and_drain(Worker& worker) {
    worker.process->stop();
    Channel& channel = worker.process->channel();
    for (std::optional<std::string> line; worker.active && (line = channel.wait_for_line());) {
      Message message = decode_message(*line);
      if (!worker.check && message.type != Message::Type::kCheck) result_.add(std::move(message));
    }
    worker.active = false;
  }

  JobResult finish() {
    result_.executions = executions();
    result_.seconds = stopwatch_.seconds();
    for (const Worker& worker : workers_) result_.statistics.merge(worker.status->statistics);
    std::ranges::stable_sort(result_.failures, {}, &Failure::execution);
    if (result_.failures.empty() && result_.executions == 0 && !result_.served_checks &&
        !was_interrupted() && request_.job.runs != 0 && !request_.launch.io.debugger) {
      result_.failures.push_back(
          obstacle(Cause::kNoExecutionFinished,
                   fmt::format("No execution finished within {:g} s.", request_.job.seconds), 0));
    }
    return std::move(result_);
  }

  const JobRequest& request_;
  StatusPage status_;
  std::vector<Worker> workers_;
  JobResult result_;
  Stopwatch stopwatch_;
  double longest_execution_ = 0;  // In seconds, of those that ended.
  std::optional<Stopwatch> since_interrupt_;
  Progress progress_;
};

}  // namespace

void JobResult::add(Message message) {
  if (message.failure) {
    // A shrunk failure replaces the one that was sent before it.
    std::erase_if(failures,
                  [&](const Failure& old) { return old.execution == message.failure->execution; });
    failures.push_back(std::move(*message.failure));
  } else if (message.type == Message::Type::kNote) {
    fold_into(notes, std::move(message.text));
  } else if (message.observations) {
    observations.add(*message.observations);
  } else if (message.type == Message::Type::kDone) {
    statistics.merge(message.statistics);
    if (!message.assumptions.empty()) assumptions = std::move(message.assumptions);
  } else if (message.type == Message::Type::kOutput) {
    output = std::move(message.text);
  } else if (message.type == Message::Type::kTimeline) {
    timeline = std::move(message.timeline);
  }
}

JobResult run_workers(const JobRequest& request) {
  return WorkerPool(request).run();
}

}  // namespace heddle::sim
