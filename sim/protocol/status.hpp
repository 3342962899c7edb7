// Memory that `heddle` shares with its workers, which outlives any of them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "sim/protocol/statistics.hpp"

namespace heddle::sim {

struct alignas(128) WorkerStatus {
  volatile uint64_t pulse = 0;  // Changes with every step and every execution.
  std::atomic<uint64_t> executions = 0;
  std::atomic<int> process = 0;        // The one that runs the execution: the worker, or its child.
  std::atomic<bool> has_news = false;  // It must be heard out, wanted or not.
  Statistics statistics;
};

struct Status {
  static constexpr size_t kMaxWorkers = 1024;

  // No execution of this number or higher is wanted any more.
  std::atomic<uint64_t> stop_at = UINT64_MAX;
  std::atomic<bool> interrupted = false;
  std::array<WorkerStatus, kMaxWorkers> workers;

  void lower_stop(uint64_t execution) {
    uint64_t old = stop_at;
    while (execution < old && !stop_at.compare_exchange_weak(old, execution)) {
    }
  }
};

}  // namespace heddle::sim
