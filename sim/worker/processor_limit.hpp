// Ends an execution that computes for too long, as `heddle` ends one that stalls.
#pragma once

#include <csignal>
#include <ctime>

#include "sim/base/system_call.hpp"
#include "sim/protocol/signals.hpp"

namespace heddle::sim {

class ProcessorLimit {
 public:
  // 0 seconds means no limit.
  explicit ProcessorLimit(double seconds) {
    if (seconds == 0) return;
    sigevent event = {.sigev_signo = kStalledSignal, .sigev_notify = SIGEV_SIGNAL};
    system_call(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &timer_);
    // The signal has no effect while the simulator's own code runs, so it is sent again and again.
    constexpr long kRepeatNanoseconds = 10'000'000;
    const auto whole = static_cast<time_t>(seconds);
    const itimerspec times = {.it_interval = {0, kRepeatNanoseconds},
                              .it_value = {whole, static_cast<long>((seconds - whole) * 1e9)}};
    system_call(SYS_timer_settime, timer_, 0, &times, nullptr);
  }
  ProcessorLimit(const ProcessorLimit&) = delete;
  ProcessorLimit& operator=(const ProcessorLimit&) = delete;
  ~ProcessorLimit() {
    if (timer_ >= 0) system_call(SYS_timer_delete, timer_);
  }

 private:
  int timer_ = -1;
};

}  // namespace heddle::sim
