#include "sim/host/clocks.hpp"

#include <algorithm>

#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
// Programs write "never" as the largest time that their type holds.
constexpr int64_t kFarFuture = int64_t{100} * 365 * 24 * 3600;

// Every execution begins on 1 January 2026, an hour after the machine started.
int64_t seconds_at_start(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
      return 1'767'225'600;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
      return 0;
    default:
      return 3600;
  }
}

Time later_than(Time base, __int128 seconds, int64_t nanoseconds) {
  if (seconds >= kFarFuture) return kNever;
  if (seconds < 0) return 1;
  return std::max<Time>(1, base + static_cast<int64_t>(seconds) * kSecond + nanoseconds);
}

}  // namespace

timespec read_clock(clockid_t clock) {
  // A loop that only reads the clock must let others move. A lone reading need not.
  constexpr uint32_t kReadsPerPoint = 4;
  constexpr Time kReadingTime = 1000;  // So that two readings differ, even in microseconds.
  scheduler().spend(kReadingTime);
  self().guarded_locals.on_use_of_time();
  if (++self().clock_reads % kReadsPerPoint == 0) {
    scheduler().polled();
    scheduler().point({"read the clock", Step::kPrivate});
  }
  const auto now = static_cast<int64_t>(scheduler().now());
  return {seconds_at_start(clock) + now / kSecond, now % kSecond};
}

bool is_valid(const timespec& time) {
  return time.tv_nsec >= 0 && time.tv_nsec < kSecond;
}

Time deadline_at(clockid_t clock, const timespec& time) {
  return later_than(0, static_cast<__int128>(time.tv_sec) - seconds_at_start(clock), time.tv_nsec);
}

Time deadline_after(const timespec& span) {
  return later_than(scheduler().now(), span.tv_sec, span.tv_nsec);
}

void sleep_until(Time deadline) {
  scheduler().polled();
  block(
      {"wake from sleep", Step::kPrivate}, [] { return "in a sleep"; }, deadline);
}

void yield() {
  scheduler().polled();
  scheduler().point({"yield", Step::kPrivate});
}

}  // namespace heddle::sim::host
