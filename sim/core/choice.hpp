// Every source of nondeterminism is a choice, and an execution is its list of choices.
#pragma once

#include <cstdint>
#include <span>

#include "sim/core/agent.hpp"

namespace heddle::sim {

// The choices other than "which agent moves next". Option 0 is always the ordinary outcome.
enum class Choice : uint8_t {
  kWaiter,          // Which of several waiters wakes.
  kSpuriousWakeUp,  // 1: a wait may end for no reason.
  kFailAllocation,  // 1: this device allocation fails. Asked only under --fail-allocations.
  kMayBlock,        // 1: a call that CUDA says may block does.
  kKernelOrder,     // A number from which block and warp order follow.
  kAlgorithm,       // The winner of an autotuning search.
  kEntropy,         // The seed of all that the program draws from the system.
};

class Chooser {
 public:
  virtual ~Chooser() = default;

  // `candidates` are at least two, in order of id. `last` is the agent that moved last.
  virtual Agent& pick(std::span<Agent* const> candidates, const Agent& last) = 0;

  // A number below `options`, which is at least 2.
  virtual uint32_t choose(Choice choice, uint32_t options) = 0;
};

}  // namespace heddle::sim
