// Release and acquire for threads and streams: what happens before what, and so which plain
// accesses race. weak_memory.hpp decides which store a load reads.
//   - A releasing write leaves its agent's clock with the store; an acquiring read joins it.
//   - A release fence makes later relaxed writes release what came before the fence.
//   - An acquire fence joins what earlier relaxed reads would have acquired.
#pragma once

#include "sim/base/access.hpp"
#include "sim/order/vector_clock.hpp"

namespace heddle::sim::order {

// All that happens before an agent's next step.
class AgentClock {
 public:
  // Gives the clock to `agent`, whose first tick is 1.
  void start(AgentId agent) {
    agent_ = agent;
    clock_.advance(agent);
  }

  const VectorClock& clock() const { return clock_; }
  Epoch epoch() const { return {clock_.at(agent_), agent_}; }

  // All that `from` covers happens before what this agent does next.
  void acquire(const VectorClock& from) { clock_.join(from); }
  // All that this agent has done happens before whoever acquires `into`.
  void release(VectorClock& into) {
    into.join(clock_);
    clock_.advance(agent_);
  }

  void fence(MemoryOrder order) {
    if (acquires(order)) acquire(to_acquire_);
    if (releases(order)) release(fenced_);
  }

  // An atomic read and an atomic write of a store that carries the clock `released`.
  void read(const VectorClock& released, MemoryOrder order) {
    (acquires(order) ? clock_ : to_acquire_).join(released);
  }
  void write(VectorClock& released, MemoryOrder order) {
    if (releases(order)) return release(released);
    released.join(fenced_);
  }

  // Begins a new tick, so that a clock can cover what came before without what comes next.
  void advance() { clock_.advance(agent_); }

 private:
  AgentId agent_{};
  VectorClock clock_;
  VectorClock fenced_;      // What came before the last release fence.
  VectorClock to_acquire_;  // What relaxed reads have seen, for the next acquire fence.
};

}  // namespace heddle::sim::order
