// The clocks that a program reads and the deadlines that it sets, all on virtual time.
#pragma once

#include <ctime>

#include "sim/core/agent.hpp"

namespace heddle::sim::host {

// As a deadline: do not wait at all.
inline constexpr Time kOnlyTry = 0;

// Whether it counts only the time for which a thread, or the process, runs or spins.
bool is_processor_clock(clockid_t clock);
// Whether the program has such a clock.
bool is_clock(clockid_t clock);
// As pthread_getcpuclockid and clock_getcpuclockid give it.
clockid_t processor_clock_of(int system_id, bool is_thread);

// Takes a little virtual time, and is now and then a scheduling point.
timespec read_clock(clockid_t clock);

bool is_valid(const timespec& time);
// These never give kOnlyTry, and give kNever for the far future.
Time deadline_at(clockid_t clock, const timespec& time);
Time deadline_after(const timespec& span);

void sleep_until(Time deadline);
void yield();

}  // namespace heddle::sim::host
