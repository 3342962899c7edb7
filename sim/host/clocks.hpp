// The clocks that a program reads, all on virtual time.
#pragma once

#include <ctime>

#include "sim/core/agent.hpp"

namespace heddle::sim::host {

timespec read_clock(clockid_t clock);

bool is_valid(const timespec& time);
// These never give 0, which means "only try", and give kNever for the far future.
Time deadline_at(clockid_t clock, const timespec& time);
Time deadline_after(const timespec& span);

void sleep_until(Time deadline);
void yield();

}  // namespace heddle::sim::host
