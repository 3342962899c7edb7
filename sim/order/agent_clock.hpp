// Release and acquire for threads and streams, by the rules of C++20.
//
// Executions are sequentially consistent: a load sees the latest store. Memory orders decide only
// what happens before what, and so which plain accesses race.
//   - A releasing write leaves its agent's clock at the location; an acquiring read joins it.
//   - A store ends the location's release sequence. A read-modify-write continues it.
//   - A release fence makes later relaxed writes release what came before the fence.
//   - An acquire fence joins what earlier relaxed reads would have acquired.
#pragma once

#include "sim/base/access.hpp"
#include "sim/base/address_table.hpp"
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

 private:
  friend class AtomicLocations;

  AgentId agent_{};
  VectorClock clock_;
  VectorClock fenced_;      // What came before the last release fence.
  VectorClock to_acquire_;  // What relaxed reads have seen, for the next acquire fence.
};

// What has been released through each atomic variable.
class AtomicLocations {
 public:
  // Applies the order that an atomic load (`reads`), store (`writes`) or read-modify-write (both)
  // gives. It checks for no race: the access itself belongs in a history.
  void synchronize(AgentClock& agent, Address address, bool reads, bool writes, MemoryOrder order) {
    VectorClock* location = writes ? &released_[address] : released_.find(address);
    if (location == nullptr) return;
    if (reads) (acquires(order) ? agent.clock_ : agent.to_acquire_).join(*location);
    if (!writes) return;
    if (!reads) location->clear();
    if (releases(order)) {
      agent.release(*location);
    } else {
      location->join(agent.fenced_);
    }
  }

 private:
  AddressTable<VectorClock> released_;
};

}  // namespace heddle::sim::order
