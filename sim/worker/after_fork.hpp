// What every forked copy of a worker must set up again, because the kernel does not pass it on.
#pragma once

#include <sys/prctl.h>

#include <csignal>

#include "sim/process/system_call_trap.hpp"

namespace heddle::sim {

inline void settle_after_fork() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  system_call_trap::arm();
}

}  // namespace heddle::sim
