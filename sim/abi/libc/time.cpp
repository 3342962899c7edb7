// Clocks and sleeps.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {
  SIMULATE(clock_gettime, clock, time);
  *time = host::read_clock(clock);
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
  const clock_t ticks = clock() / (CLOCKS_PER_SEC / sysconf(_SC_CLK_TCK));
  if (spent != nullptr) *spent = {.tms_utime = ticks};
  return ticks;
}

HEDDLE_EXPORT int getrusage(__rusage_who_t who, rusage* usage) noexcept {
  SIMULATE(getrusage, who, usage);
  const timespec now = host::read_clock(CLOCK_PROCESS_CPUTIME_ID);
  *usage = {.ru_utime = {now.tv_sec, now.tv_nsec / 1000}};
  return 0;
}

HEDDLE_EXPORT int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                  timespec* remaining) {
  SIMULATE(clock_nanosleep, clock, flags, time, remaining);
  if (!host::is_valid(*time) || time->tv_sec < 0) return EINVAL;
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
