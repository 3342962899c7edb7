#include "sim/host/clocks.hpp"

#include <algorithm>

#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

// Programs write "never" as the largest time that their type holds.
constexpr int64_t kFarFuture = int64_t{100} * 365 * 24 * 3600;

// Every execution begins on 1 January 2026, an hour after the machine started.
int64_t seconds_at_start(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
      return 1'767'225'600;
    default:
      return 3600;
  }
}

Time later_than(Time base, __int128 seconds, int64_t nanoseconds) {
  if (seconds >= kFarFuture) return kNever;
  if (seconds < 0) return 1;
  return std::max<Time>(1, base + static_cast<int64_t>(seconds) * kSecond + nanoseconds);
}

// Linux numbers the processor clock of a thread or a process by the complement of its id, above
// three bits. The highest of those says that it is a thread's.
constexpr int kClockTypeBits = 3;
constexpr clockid_t kOfThread = 4;
constexpr clockid_t kCountsRunning = 2;

// The thread or process whose clock it is. 0 means the caller's own.
int owner_of(clockid_t clock) {
  return clock < 0 ? ~(clock >> kClockTypeBits) : 0;
}

bool is_of_thread(clockid_t clock) {
  return clock == CLOCK_THREAD_CPUTIME_ID || (clock < 0 && (clock & kOfThread) != 0);
}

// Null if there is no such thread.
const Agent* thread_of(clockid_t clock) {
  if (owner_of(clock) == 0) return &self();
  const std::span<Agent* const> agents = scheduler().agents();
  const auto index = static_cast<size_t>(owner_of(clock) - kProcessId);
  return index < agents.size() && agents[index]->is_thread() ? agents[index] : nullptr;
}

Time processor_time(clockid_t clock) {
  if (is_of_thread(clock)) {
    const Agent* thread = thread_of(clock);
    return thread != nullptr ? thread->processor_time() : 0;
  }
  Time total = 0;
  for (const Agent* agent : scheduler().agents()) {
    if (agent->is_thread()) total += agent->processor_time();
  }
  return total;
}

timespec to_timespec(int64_t seconds, Time more) {
  return {seconds + static_cast<int64_t>(more / kSecond), static_cast<int64_t>(more % kSecond)};
}

}  // namespace

bool is_processor_clock(clockid_t clock) {
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

bool is_clock(clockid_t clock) {
  if (clock >= 0) return clock <= CLOCK_TAI;
  if (is_of_thread(clock)) return thread_of(clock) != nullptr;
  return owner_of(clock) == 0 || owner_of(clock) == kProcessId;
}

clockid_t processor_clock_of(int system_id, bool is_thread) {
  return ~system_id * (1 << kClockTypeBits) + (is_thread ? kOfThread : 0) + kCountsRunning;
}

timespec read_clock(clockid_t clock) {
  // A loop that only reads the clock must let others move. A lone reading need not.
  constexpr uint32_t kReadsPerPoint = 4;
  constexpr Time kReadingTime = 1000;  // So that two readings differ, even in microseconds.
  if (is_processor_clock(clock)) {
    scheduler().expect_processor_clocks();
  } else {
    scheduler().before_reading_time();
  }
  scheduler().spend(kReadingTime);
  self().guarded_locals.on_use_of_time();
  if (++self().clock_reads % kReadsPerPoint == 0) {
    scheduler().polled();
    scheduler().point({"read the clock", Step::kPrivate});
  }
  return is_processor_clock(clock) ? to_timespec(0, processor_time(clock))
                                   : to_timespec(seconds_at_start(clock), scheduler().now());
}

bool is_valid(const timespec& time) {
  return time.tv_nsec >= 0 && time.tv_nsec < static_cast<int64_t>(kSecond);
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
