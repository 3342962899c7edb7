#include "sim/cli/run/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>

namespace heddle::sim {

uint64_t usable_cores(const std::filesystem::path& control_group) {
  cpu_set_t allowed;
  const int64_t cores =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // No limit is "max" in version 2 of control groups, and -1 in version 1.
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(control_group / "cpu.max") >> quota >> period)) {
    std::ifstream(control_group / "cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(control_group / "cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::min(cores, (quota + period - 1) / period) : cores;
}

}  // namespace heddle::sim
