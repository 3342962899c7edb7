#include "sim/cli/run/worker_pool.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "sim/base/input_error.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/progress.hpp"

namespace heddle::sim {
namespace {

constexpr int kLookEveryMilliseconds = 20;

Failure obstacle(Cause cause, std::string message, uint64_t execution) {
  return {.execution = execution, .findings = {{{cause, std::move(message)}}}, .final = true};
}

// A stalled worker can tell where the program is, but neither what it did there nor who lost
// patience.
void reword_stall(Failure& failure, const char* message) {
  for (RecordedFinding& finding : failure.findings) {
    if (finding.cause == Cause::kStalled) finding.message = message;
  }
}

constexpr const char* kPrintsOn =
    "A thread printed or wrote for longer than --stall with no scheduling point, and may never "
    "stop. If it does stop, raise --stall.";
constexpr const char* kStalledAtTheEnd =
    "When --time ran out, a thread had long run or blocked with no scheduling point. If it "
    "spins on an atomic, build it with `heddle c++` or `heddle nvcc`; if it just computes, raise "
    "--time.";
constexpr const char* kNeverEnded =
    "When --time ran out, one execution had taken over a hundred times as long as the others, and "
    "may never end. Raise --time, or lower --max-polls, to find out.";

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
    while (std::ranges::any_of(members_, &Member::active) || may_start_more()) {
      while (may_start_more()) start_worker();
      listen();
      if (!request_.io.debugger) supervise();
      progress_.show(executions(), request_.job.runs, stopwatch_.seconds(), request_.job.seconds);
    }
    return finish();
  }

 private:
  struct Member {
    std::unique_ptr<WorkerProcess> process;
    WorkerStatus* status;
    Watchdog watchdog;
    bool greeted = false;
    bool active = true;
    bool has_told_failure = false;
    bool is_overdue = false;
    uint64_t executions = 0;  // As last seen, and for how long.
    Stopwatch since_execution;
    std::optional<JobResult> check;  // While it serves one.
    Stopwatch check_time;
  };

  // A program that calls heddle::check is run once, so first see whether it does.
  bool may_start_more() const {
    return members_.size() < request_.job.workers && status_->stop_at == UINT64_MAX &&
           result_.failures.empty() && !result_.served_checks &&
           (!request_.program.may_call_check() || executions() > 0);
  }

  void start_worker() {
    Job job = request_.job;
    job.worker = members_.size();
    job.seconds = 0;
    job.has_suppressions = request_.has_suppressions;
    job.capture_output = job.capture_output && job.worker == 0;
    WorkerStatus& status = status_->workers[job.worker];
    members_.push_back({std::make_unique<WorkerProcess>(request_.program, request_.arguments, job,
                                                        status_, request_.io),
                        &status, Watchdog(status, request_.stall_seconds, request_.host_memory)});
  }

  uint64_t executions() const {
    uint64_t total = 0;
    for (const Member& member : members_) total += member.status->executions;
    return total;
  }

  uint64_t running_execution(const Member& member) const {
    return (&member - members_.data()) + member.status->executions * request_.job.workers;
  }

  void listen() {
    std::vector<pollfd> requests;
    for (const Member& member : members_) {
      requests.push_back({member.active ? member.process->channel().descriptor() : -1, POLLIN, 0});
    }
    if (poll(requests.data(), requests.size(), kLookEveryMilliseconds) <= 0) return;
    for (size_t index = 0; index < requests.size(); ++index) {
      Member& member = members_[index];
      if (requests[index].revents == 0 || !member.active) continue;
      Channel& channel = member.process->channel();
      if (!channel.receive()) mourn(member);
      for (std::optional<std::string> line; member.active && (line = channel.take_line());) {
        hear(member, decode_message(*line));
        member.watchdog.excuse();
      }
    }
  }

  void hear(Member& member, Message message) {
    const Message::Type type = message.type;
    if (message.failure && member.watchdog.saw_flood()) reword_stall(*message.failure, kPrintsOn);
    if (message.failure && member.is_overdue) reword_stall(*message.failure, kStalledAtTheEnd);
    if (type == Message::Type::kHello) {
      member.greeted = true;
    } else if (message.question) {
      const bool hides = request_.checks->hides(*message.question);
      member.process->channel().send(hides ? kHideAnswer : "");
    } else if (type == Message::Type::kCheck) {
      result_.served_checks = true;
      member.check.emplace();
      member.check_time = {};
      member.process->channel().send(encode(request_.checks->begin_check(message.text)));
    } else if (member.check) {
      member.check->executions += message.executions;
      member.check->add(std::move(message));
      if (type == Message::Type::kDone) end_check(member);
    } else {
      member.has_told_failure = member.has_told_failure || type == Message::Type::kFailure;
      result_.add(std::move(message));
      if (type == Message::Type::kDone) dismiss(member);
    }
  }

  void end_check(Member& member) {
    member.check->seconds = member.check_time.seconds();
    const std::optional<std::string> report =
        request_.checks->end_check(*std::exchange(member.check, std::nullopt));
    if (!report) return dismiss(member);
    member.process->channel().send(*report);
  }

  static void dismiss(Member& member) {
    member.process->stop();
    member.active = false;
  }

  void give_up_on(Member& member, Cause cause, std::string message) {
    dismiss(member);
    // We have its finding as it was before shrinking.
    if (member.status->has_news && member.has_told_failure) return;
    const uint64_t execution = running_execution(member);
    result_.failures.push_back(obstacle(cause, std::move(message), execution));
    // After a lost worker the others go on: they may yet find something.
    if (kind_of(cause) == Kind::kLimit) status_->lower_stop(execution);
  }

  void mourn(Member& member) {
    const int status = member.process->stop();
    if (request_.io.debugger) return dismiss(member);
    const bool was_killed =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    if (!member.greeted && !was_killed) {
      throw InputError(fmt::format("{} {} before the simulator could start. {}",
                                   request_.program.path().string(), describe_end(status),
                                   member.process->early_errors()));
    }
    give_up_on(member, Cause::kUntypedInternal,
               fmt::format("Worker {} {}, so its share of the search is unfinished. {}",
                           &member - members_.data(), describe_end(status),
                           was_killed ? "The machine may have run out of memory."
                                      : member.process->early_errors()));
  }

  // Its step has taken half the budget, and several times what whole executions take.
  bool seems_hung(const Member& member) const {
    const double stalled = member.watchdog.seconds_stalled();
    if (stalled <= std::max(0.5, request_.job.seconds / 2)) return false;
    return executions() == 0 || stalled > 4 * stopwatch_.seconds() * members_.size() / executions();
  }

  // It takes steps, but its execution has had half the budget and is out of all proportion.
  bool seems_endless(const Member& member) const {
    constexpr double kOutOfProportion = 100;
    const double running = member.since_execution.seconds();
    if (executions() == 0 || running <= std::max(1.0, request_.job.seconds / 2)) return false;
    double spent = 0;  // On the executions that did end.
    for (const Member& other : members_)
      spent += stopwatch_.seconds() - other.since_execution.seconds();
    return running > kOutOfProportion * spent / static_cast<double>(executions());
  }

  void supervise() {
    const bool interrupted = was_interrupted();
    const bool late = request_.job.seconds != 0 && !result_.served_checks &&
                      stopwatch_.seconds() > request_.job.seconds;
    if (interrupted) status_->interrupted = true;
    if (late || interrupted) status_->lower_stop(0);
    if (interrupted && !since_interrupt_) since_interrupt_.emplace();
    for (Member& member : members_) {
      if (!member.active) continue;
      const bool is_needed =
          member.status->has_news || member.check || running_execution(member) < status_->stop_at;
      // Running out of time must not pass off a hang as a success.
      const bool hangs = late && seems_hung(member);
      if (hangs) {
        member.is_overdue = true;
        member.watchdog.set_stall_seconds(0);
      }
      const uint64_t finished = member.status->executions;
      if (std::exchange(member.executions, finished) != finished) member.since_execution = {};
      if (late && !is_needed && !hangs && seems_endless(member)) {
        give_up_on(member, Cause::kUntypedLimit, kNeverEnded);
      } else if ((!is_needed && !hangs) || (since_interrupt_ && since_interrupt_->seconds() > 1)) {
        retire(member);
      } else if (const Watchdog::Complaint complaint = member.watchdog.look();
                 complaint != Watchdog::Complaint::kNone) {
        give_up_on(
            member, Cause::kUntypedLimit,
            complaint == Watchdog::Complaint::kStalled
                ? "One step ran or blocked for longer than --stall. If it is a large copy or "
                  "library call, raise that."
                : "A worker took more host memory than --host-memory allows.");
      }
    }
  }

  // It may have finished something since we last listened.
  void retire(Member& member) {
    member.process->stop();
    Channel& channel = member.process->channel();
    for (std::optional<std::string> line; member.active && (line = channel.wait_for_line());) {
      Message message = decode_message(*line);
      if (!member.check && message.type != Message::Type::kCheck) result_.add(std::move(message));
    }
    member.active = false;
  }

  JobResult finish() {
    result_.executions = executions();
    result_.seconds = stopwatch_.seconds();
    for (const Member& member : members_) result_.statistics.merge(member.status->statistics);
    std::ranges::stable_sort(result_.failures, {}, &Failure::execution);
    if (result_.failures.empty() && result_.executions == 0 && !result_.served_checks &&
        !was_interrupted() && request_.job.runs != 0 && !request_.io.debugger) {
      result_.failures.push_back(obstacle(
          Cause::kUntypedLimit,
          fmt::format("No execution finished within {:g} s. If the program does end, raise --time, "
                      "give it less work, or try --kernels footprint.",
                      request_.job.seconds),
          0));
    }
    return std::move(result_);
  }

  const JobRequest& request_;
  StatusPage status_;
  std::vector<Member> members_;
  JobResult result_;
  Stopwatch stopwatch_;
  std::optional<Stopwatch> since_interrupt_;
  Progress progress_;
};

}  // namespace

void JobResult::add(Message message) {
  constexpr size_t kMostNotes = 20;
  if (message.failure) {
    // A shrunk failure replaces the one that was sent before it.
    std::erase_if(failures,
                  [&](const Failure& old) { return old.execution == message.failure->execution; });
    failures.push_back(std::move(*message.failure));
  } else if (message.type == Message::Type::kNote) {
    if (notes.size() < kMostNotes && std::ranges::find(notes, message.text) == notes.end()) {
      notes.push_back(std::move(message.text));
    }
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
