#include "sim/worker/twin_search.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "sim/base/assert.hpp"
#include "sim/base/random.hpp"
#include "sim/base/system_call.hpp"

namespace heddle::sim {
namespace {

// A program that takes longer than this gets one fill for each sample.
constexpr double kSlowSeconds = 2;

uint64_t hash_of(const Script& schedule) {
  uint64_t hash = 0;
  for (const Deviation& deviation : schedule.deviations) {
    hash = scramble(scramble(hash + deviation.position) + (uint64_t{deviation.value} << 8) +
                    deviation.series);
  }
  return hash;
}

// A race or a leak is a fault whatever the memory held, and a livelock takes too long to repeat.
bool may_come_of_zeros(const RecordedFinding& finding) {
  const Kind kind = finding.kind();
  return kind == Kind::kCrash || kind == Kind::kDeadlock || kind == Kind::kOutOfBounds ||
         kind == Kind::kApiMisuse;
}

bool is_inconclusive(const RecordedFinding& finding) {
  return is_obstacle(finding.kind());
}

Execution lost_execution() {
  Execution lost;
  lost.add_obstacle(Cause::kExecutionLost,
                    "The process that runs schedules again with other contents of new memory has "
                    "ended, or could not be started. The machine may have run out of memory.");
  return lost;
}

}  // namespace

TwinSearch::TwinSearch(ProcessRunner& runner, const Job& job, WorkerStatus& status,
                       std::function<bool(const Execution&)> is_new)
    : runner_(runner),
      job_(job),
      status_(status),
      twins_(runner, job, {[&status] { status.has_news = true; }, std::move(is_new)}) {}

TwinSearch::~TwinSearch() {
  if (copy_ <= 0) return;
  system_call(SYS_kill, copy_, SIGKILL);
  system_call(SYS_wait4, copy_, nullptr, __WALL, nullptr);
  close(channel_.descriptor());
}

// In footprint mode kernels do not run, so the host's buffers for their results stay unwritten.
bool TwinSearch::is_on() const {
  return job_.settings.wants(Kind::kUninitialized) && !job_.settings.footprint &&
         !job_.settings.fitting;
}

std::optional<std::string> TwinSearch::assumption() const {
  if (!has_passed_over_) return std::nullopt;
  return "a use of unwritten host memory shows in the sample of schedules that was tried for it";
}

bool TwinSearch::is_sample(uint64_t index) const {
  constexpr uint64_t kAll = 8;
  constexpr uint64_t kEarly = 1024;
  if (index >= kAll && scramble(index) % (index < kEarly ? 16 : 256) != 0) return false;
  // Twins cannot skip the shared start, so they may be far slower than the search's executions.
  constexpr double kFreeSeconds = 0.5;
  constexpr double kShare = 0.1;
  return spent_seconds_ + 3 * first_seconds_.value_or(0) <
         kFreeSeconds + kShare * stopwatch_.seconds();
}

void TwinSearch::follow(Execution& execution, uint64_t index, const OutputRedirect* output) {
  if (!first_seconds_) first_seconds_ = stopwatch_.seconds();
  const std::vector<RecordedFinding>& findings = execution.findings;
  if (!is_on() || std::ranges::any_of(findings, is_inconclusive)) return;
  const bool ends_search = !findings.empty() && !job_.settings.keep_going;
  if (ends_search && !may_come_of_zeros(findings[0])) return;
  if (!ends_search && index != 0 && !is_sample(index)) {
    has_passed_over_ = true;
    return;
  }
  const uint64_t schedule = hash_of(execution.script);
  if (examined_.contains(schedule) && !ends_search) return;

  // The command must not stop this worker between an execution and the twins that it is owed.
  const bool had_news = status_.has_news;
  if (index == 0 || ends_search) status_.has_news = true;
  const Stopwatch spending;
  Execution original = execution;  // The runner will overwrite it.
  const std::optional<Behavior> known =
      output != nullptr ? std::optional(twins_.behavior_of(original, *output)) : std::nullopt;
  constexpr uint32_t kFills = host::kFills.size() - 1;
  const bool is_slow = *first_seconds_ > kSlowSeconds;
  const uint32_t fills = is_slow ? 1 : index == 0 ? kFills : 2;
  std::optional<Execution> found;
  for (uint32_t turn = 0; turn < fills && !found; ++turn) {
    const uint32_t fill = 1 + (index + turn) % kFills;
    found =
        copy_ != 0 ? ask_copy(original.script, fill) : twins_.examine(original.script, fill, known);
  }
  // Under --keep-going, a schedule with one finding may have more.
  if (found) {
    found->statistics = original.statistics;
  } else {
    examined_.insert(schedule);
  }
  execution = std::move(found ? *found : original);
  spent_seconds_ += spending.seconds();
  if (execution.findings.empty() || job_.settings.keep_going) status_.has_news = had_news;
}

void TwinSearch::stay_at_start() {
  if (!is_on()) return;
  runner_.rewind();  // The last execution may have left no descriptor free.
  std::array<int, 2> ends{};
  HEDDLE_ASSERT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  for (int& end : ends) close(std::exchange(end, fcntl(end, F_DUPFD, host::kFirstOwnDescriptor)));
  copy_ = runner_.fork_copy();
  channel_ = Channel(ends[copy_ == 0 ? 1 : 0]);
  close(ends[copy_ == 0 ? 0 : 1]);
  if (copy_ == 0) serve();
}

std::optional<Execution> TwinSearch::ask_copy(const Script& schedule, uint32_t fill) {
  runner_.rewind();
  channel_.send(std::to_string(fill));
  channel_.send(spell(schedule));
  const std::optional<std::string> line = channel_.wait_for_line();
  runner_.take_over();
  if (!line) return lost_execution();
  std::optional<Failure> failure = decode_message(*line).failure;
  if (!failure) return std::nullopt;
  return Execution{.findings = std::move(failure->findings),
                   .script = std::move(failure->script),
                   .preemptions = failure->preemptions};
}

void TwinSearch::serve() {
  for (;;) {
    const std::optional<std::string> fill = channel_.wait_for_line();
    const std::optional<std::string> schedule = channel_.wait_for_line();
    if (!fill || !schedule) _exit(0);
    runner_.take_over();
    Message answer = {.type = Message::Type::kFailure};
    if (std::optional<Execution> found =
            twins_.examine(parse_script(*schedule), std::stoi(*fill))) {
      answer.failure = Failure{.findings = std::move(found->findings),
                               .script = std::move(found->script),
                               .preemptions = found->preemptions};
    }
    runner_.rewind();
    channel_.send(encode(answer));
  }
}

}  // namespace heddle::sim
