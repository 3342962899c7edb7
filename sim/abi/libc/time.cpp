// Clocks and sleeps.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {
  SIMULATE(clock_gettime, clock, time);
  if (!host::is_clock(clock)) return static_cast<int>(with_errno(-EINVAL));
  *time = host::read_clock(clock);
  return 0;
}

HEDDLE_EXPORT int clock_getres(clockid_t clock, timespec* resolution) noexcept {
  SIMULATE(clock_getres, clock, resolution);
  if (!host::is_clock(clock)) return static_cast<int>(with_errno(-EINVAL));
  if (resolution != nullptr) *resolution = {0, 1};
  return 0;
}

HEDDLE_EXPORT int pthread_getcpuclockid(pthread_t handle, clockid_t* clock) noexcept {
  SIMULATE(pthread_getcpuclockid, handle, clock);
  const host::Thread* thread = host::thread_with(handle);
  if (thread == nullptr) return ESRCH;
  *clock = host::processor_clock_of(host::system_id_of(*thread), true);
  return 0;
}

HEDDLE_EXPORT int clock_getcpuclockid(pid_t process, clockid_t* clock) noexcept {
  SIMULATE(clock_getcpuclockid, process, clock);
  if (process != 0 && process != host::kProcessId) return ESRCH;
  *clock = host::processor_clock_of(process, false);
  return 0;
}

HEDDLE_EXPORT int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

HEDDLE_EXPORT int timespec_get(timespec* time, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

HEDDLE_EXPORT time_t time(time_t* result) noexcept {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  if (result != nullptr) *result = now.tv_sec;
  return now.tv_sec;
}

HEDDLE_EXPORT clock_t clock() noexcept {
  timespec now = {};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / 1000;
}

HEDDLE_EXPORT clock_t times(tms* spent) noexcept {
  SIMULATE(times, spent);
  const auto per_second = sysconf(_SC_CLK_TCK);
  const Time tick = kSecond / per_second;
  const timespec used = host::read_clock(CLOCK_PROCESS_CPUTIME_ID);
  if (spent != nullptr) {
    *spent = {.tms_utime = used.tv_sec * per_second + static_cast<clock_t>(used.tv_nsec / tick)};
  }
  return static_cast<clock_t>(scheduler().now() / tick);
}

HEDDLE_EXPORT int getrusage(__rusage_who_t who, rusage* usage) noexcept {
  SIMULATE(getrusage, who, usage);
  const timespec used =
      host::read_clock(who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
  *usage = {};
  if (who != RUSAGE_CHILDREN) usage->ru_utime = {used.tv_sec, used.tv_nsec / 1000};
  return 0;
}

HEDDLE_EXPORT int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                  timespec* remaining) {
  SIMULATE(clock_nanosleep, clock, flags, time, remaining);
  if (!host::is_valid(*time) || time->tv_sec < 0) return EINVAL;
  if (clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  if (host::is_processor_clock(clock)) refuse("clock_nanosleep on a processor clock");
  host::sleep_until((flags & TIMER_ABSTIME) != 0 ? host::deadline_at(clock, *time)
                                                 : host::deadline_after(*time));
  return 0;
}

HEDDLE_EXPORT int nanosleep(const timespec* span, timespec* remaining) {
  return static_cast<int>(with_errno(-clock_nanosleep(CLOCK_MONOTONIC, 0, span, remaining)));
}

HEDDLE_EXPORT int usleep(useconds_t microseconds) {
  const timespec span = {microseconds / 1'000'000, microseconds % 1'000'000 * 1000L};
  return nanosleep(&span, nullptr);
}

HEDDLE_EXPORT unsigned sleep(unsigned seconds) {
  const timespec span = {seconds, 0};
  return nanosleep(&span, nullptr);
}
