#include "sim/libraries/nccl/waits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/hang_explainer.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::libraries::nccl {
namespace {

// A thread that polls doubles its pause each time. After the longest it waits for good.
constexpr Time kShortestPause = kSecond / 1000;
constexpr Time kLongestPause = 3600 * kSecond;
// The message tells of this many waits. The parties have them all.
constexpr size_t kMostWaitsInMessage = 4;

bool is_waiter(const Agent& agent) {
  return std::ranges::find(library().waiters, &agent, &Waiter::agent) != library().waiters.end();
}

void add_other_agents(std::vector<Party>& parties) {
  for (Agent* agent : scheduler().agents()) {
    if (agent->finished() || agent->is_clock() || is_waiter(*agent)) continue;
    if (agent->runnable()) {
      const std::string what = fmt::format("keeps going: {}", agent->next_step().action);
      parties.push_back(party(*agent, Role::kRuns, what, agent->next_site()));
    } else if (std::optional<Party> wait = agent->waiting_for()) {
      parties.push_back(std::move(*wait));
    }
  }
}

// Nothing if no rank waits.
std::optional<RawFinding> finding_of_waits() {
  std::vector<Waiter> waiters(library().waiters.begin(), library().waiters.end());
  if (waiters.empty()) return std::nullopt;
  std::ranges::sort(waiters, {}, [](const Waiter& waiter) { return waiter.agent->id(); });
  RawFinding finding = {Cause::kCollectiveNeverJoined, "NCCL's ranks wait for ever:"};
  for (const Waiter& waiter : waiters) {
    const Impasse impasse = waiter.explain();
    if (impasse.cause == Cause::kRanksInOtherProcesses) {
      return RawFinding{
          impasse.cause,
          fmt::format("Heddle does not model a communicator with ranks in other "
                      "processes, and {} waits {}.",
                      impasse.who, impasse.what),
          {party(*waiter.agent, Role::kActs, "reaches it", waiter.agent->next_site())}};
    }
    if (impasse.cause != Cause::kCollectiveNeverJoined) finding.cause = impasse.cause;
    if (finding.parties.size() < kMostWaitsInMessage) {
      finding.message += fmt::format("{} {} waits {}", finding.parties.empty() ? "" : ";",
                                     impasse.who, impasse.what);
    }
    const SiteId site = waiter.agent->is_stream()
                            ? static_cast<device::Stream*>(waiter.agent)->work().site
                            : waiter.agent->next_site();
    finding.parties
        .emplace_back(party(*waiter.agent, Role::kWaits,
                            fmt::format("waits as {} {}", impasse.who, impasse.what), site))
        .awaited = impasse.awaited;
  }
  finding.message += ".";
  return finding;
}

// The work of a device that has failed is dropped, without a chance to stop waiting.
void forget_dropped_work() {
  std::erase_if(library().waiters, [](const Waiter& waiter) {
    return waiter.agent->is_stream() && !static_cast<device::Stream*>(waiter.agent)->is_held();
  });
}

void report_hang() {
  forget_dropped_work();
  std::optional<RawFinding> finding = finding_of_waits();
  if (!finding) return;
  if (!is_obstacle(finding->kind())) add_other_agents(finding->parties);
  report_and_stop(std::move(*finding));
}

// A thread that the exit cuts short might yet have made the missing call.
void report_unfinished_launches() {
  device::let_pending_work_end();
  const auto is_cut_short = [](const Agent* agent) {
    return agent->is_thread() && agent != &scheduler().current() &&
           (agent->runnable() || agent->alarm() != kNever);
  };
  if (std::ranges::any_of(scheduler().agents(), is_cut_short)) return;
  forget_dropped_work();
  const auto is_thread = [](const Waiter& waiter) { return waiter.agent->is_thread(); };
  std::erase_if(library().waiters, is_thread);
  if (std::optional<RawFinding> finding = finding_of_waits()) report(std::move(*finding));
}

struct HangWatch {
  bool is_on = false;
};

}  // namespace

void watch_for_hangs() {
  if (std::exchange(state<HangWatch>().is_on, true)) return;
  set_hang_explainer(report_hang);
  host::at_end(report_unfinished_launches);
}

void wait_until(const std::function<bool()>& is_over, const std::function<Impasse()>& explain,
                bool polls) {
  Agent& thread = scheduler().current();
  for (Time pause = kShortestPause; !is_over();) {
    const bool pauses = polls && pause <= kLongestPause;
    const Time deadline = pauses ? scheduler().now() + pause : kNever;
    library().waiters.push_back({&thread, explain});
    host::block(
        {device::this_thread().call, device::kDriverObject},
        [&] {
          const Impasse impasse = explain();
          return host::Wait(impasse.what, impasse.awaited);
        },
        deadline);
    if (scheduler().now() >= deadline) pause *= 2;
    stop_waiting(thread);
  }
}

device::Progress hold(device::Stream& stream, std::function<Impasse()> explain) {
  const Impasse impasse = explain();
  stream.set_hindrance({"waits " + impasse.what, impasse.awaited});
  library().waiters.push_back({&stream, std::move(explain)});
  return device::Progress::kHeld;
}

void stop_waiting(const Agent& agent) {
  std::erase_if(library().waiters, [&](const Waiter& waiter) { return waiter.agent == &agent; });
}

void wake_waiters() {
  scheduler().progress();
  for (const Waiter& waiter : library().waiters) {
    if (waiter.agent->is_stream()) {
      device::wake_held_streams(static_cast<device::Stream*>(waiter.agent)->device());
    } else {
      scheduler().wake(*waiter.agent);
    }
  }
}

}  // namespace heddle::sim::libraries::nccl
