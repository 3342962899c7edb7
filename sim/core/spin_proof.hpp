// Tells a spin that never ends from a long loop that only reads.
//
// While no memory changes, a thread whose registers and stack come back to what they were will go
// round for ever. A loop that counts never comes back to the same state.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "sim/core/agent.hpp"
#include "sim/process/program_state.hpp"

namespace heddle::sim {

class SpinProof {
 public:
  // Call this after each step of the running thread, with the count of changes so far. Returns
  // whether all of `runnable` have been seen to go round since the last change.
  bool add_step(const Agent& thread, uint64_t changes, std::span<Agent* const> runnable) {
    if (std::exchange(changes_, changes) != changes) threads_.clear();
    History& history = threads_[thread.id()];
    if (history.repeats || history.looks++ >= kLongestRound) return false;
    const std::optional<uint64_t> state = hash_program_state();
    history.repeats = state && !history.states.insert(*state).second;
    return std::ranges::all_of(runnable,
                               [&](const Agent* agent) { return threads_[agent->id()].repeats; });
  }

 private:
  static constexpr uint64_t kLongestRound = 256;  // In steps.

  struct History {
    std::set<uint64_t> states;
    uint64_t looks = 0;
    bool repeats = false;
  };

  uint64_t changes_ = 0;
  std::map<AgentId, History> threads_;
};

}  // namespace heddle::sim
