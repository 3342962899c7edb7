// How threads and streams wait for other ranks, and the report when they would wait for ever.
#pragma once

#include <functional>

#include "sim/device/stream.hpp"
#include "sim/libraries/nccl/communicator.hpp"

namespace heddle::sim::libraries::nccl {

// Has hangs reported in NCCL's terms, also one that nobody waits for when the program ends.
void watch_for_hangs();

// Blocks the running thread until `is_over`. This orders nothing. With `polls`, what it waits for
// may come about without a call of `wake_waiters`.
void wait_until(const std::function<bool()>& is_over, const std::function<Impasse()>& explain,
                bool polls = false);

// The work that `stream` is running returns this to wait, and calls `stop_waiting` when it runs
// again.
device::Progress hold(device::Stream& stream, std::function<Impasse()> explain);
void stop_waiting(const Agent& agent);

// Something has changed that a thread or a stream may be waiting for.
void wake_waiters();

}  // namespace heddle::sim::libraries::nccl
