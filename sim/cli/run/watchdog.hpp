// Stops an execution that takes no steps, or too much memory.
//
// It first asks by a signal, so that the worker can say where the program stands.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/stopwatch.hpp"
#include "sim/protocol/status.hpp"

namespace heddle::sim {

class Watchdog {
 public:
  enum class Complaint { kNone, kStalled, kOverweight };

  Watchdog(const WorkerStatus& status, double stall_seconds, uint64_t most_memory)
      : status_(&status), stall_seconds_(stall_seconds), most_memory_(most_memory) {}

  // Call it every few hundredths of a second. Returns a complaint once asking has failed.
  Complaint check();

  double seconds_stalled() const { return since_pulse_.seconds(); }
  // Whether the program has kept writing while it took no step.
  bool saw_flood() const { return saw_flood_; }
  void set_stall_seconds(double seconds) { stall_seconds_ = seconds; }
  // Call it after answering the worker, whose wait for the answer is no stall.
  void restart() { since_pulse_ = {}; }

 private:
  void look_for_flood(int process);

  const WorkerStatus* status_;
  double stall_seconds_;
  uint64_t most_memory_;
  uint64_t pulse_ = 0;
  Stopwatch since_pulse_;
  Stopwatch since_healthy_;  // Since it was last within both limits.
  std::optional<uint64_t> written_at_stall_;
  bool saw_flood_ = false;
};

}  // namespace heddle::sim
