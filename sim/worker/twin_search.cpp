#include "sim/worker/twin_search.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>

#include "sim/base/assert.hpp"
#include "sim/base/random.hpp"
#include "sim/base/system_call.hpp"
#include "sim/protocol/strategies.hpp"

namespace heddle::sim {
namespace {

// What running an execution from its start costs. No clock may decide which executions get twins,
// so this is reckoned from counts.
enum class Cost : uint8_t { kLight, kMedium, kHeavy };

Cost cost_of(const Execution& execution, const HostTrace& host) {
  const Statistics& counts = execution.statistics;
  const uint64_t nanoseconds = 300 * counts.steps + 100 * counts.device_accesses +
                               5 * host.access_count + uint64_t{200} * host.fill.blocks +
                               2 * counts.peak_device_bytes;
  if (nanoseconds < 2'000'000) return Cost::kLight;
  return nanoseconds < 200'000'000 ? Cost::kMedium : Cost::kHeavy;
}

bool is_sample(uint64_t index, Cost cost) {
  if (index == 0) return true;
  if (std::has_single_bit(index))
    return std::countr_zero(index) % (cost == Cost::kHeavy ? 4 : 2) == 1;
  return cost == Cost::kLight && index > 32 && scramble(index) % (index < 1024 ? 16 : 256) == 0;
}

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
      twins_(runner, job, {[&status] { status.has_news = true; }, std::move(is_new)}),
      follows_all_(strategy_named(job.strategy)->is_systematic) {}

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

void TwinSearch::follow(Execution& execution, uint64_t index, const OutputRedirect* output) {
  const std::vector<RecordedFinding>& findings = execution.findings;
  if (!is_on() || std::ranges::any_of(findings, is_inconclusive)) return;
  const bool ends_search = !findings.empty() && !job_.settings.keep_going;
  if (ends_search && !may_come_of_zeros(findings[0])) return;
  const Cost cost = cost_of(execution, runner_.host_trace());
  if (!ends_search && !follows_all_ && !is_sample(index, cost)) return;
  const uint64_t schedule = hash_of(execution.script);
  if (examined_.contains(schedule) && !ends_search) return;

  // The command must not stop this worker between an execution and the twins that it is owed.
  const bool had_news = status_.has_news;
  if (index == 0 || ends_search) status_.has_news = true;
  Execution original = execution;  // The runner will overwrite it.
  const std::optional<Behavior> known =
      output != nullptr ? std::optional(twins_.behavior_of(original, *output)) : std::nullopt;
  constexpr uint32_t kFills = host::kFills.size() - 1;
  uint32_t fills = ends_search || follows_all_ ? 2 : 1;
  if (index == 0 && cost != Cost::kHeavy) fills = cost == Cost::kLight ? kFills : 2;
  std::optional<Execution> found;
  for (uint32_t turn = 0; turn < fills && !found; ++turn) {
    const uint32_t fill = 1 + (scramble(index) % kFills + turn) % kFills;
    found =
        copy_ != 0 ? ask_copy(original.script, fill) : twins_.examine(original.script, fill, known);
  }
  // Under --keep-going, a schedule with one finding may have more.
  if (found) {
    found->statistics = original.statistics;
  } else if (!follows_all_) {
    examined_.insert(schedule);
  }
  execution = std::move(found ? *found : original);
  if (execution.findings.empty() || job_.settings.keep_going) status_.has_news = had_news;
}

void TwinSearch::stay_at_start() {
  if (!is_on()) return;
  runner_.rewind();  // The last execution may have left no descriptor free.
  std::array<int, 2> ends{};
  HEDDLE_ASSERT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  for (int& end : ends) end = host::move_to_own_number(end);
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
