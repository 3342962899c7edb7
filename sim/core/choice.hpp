// Every source of nondeterminism is a choice, and an execution is its list of choices.
#pragma once

#include <cstdint>
#include <span>

#include "sim/core/agent.hpp"

namespace heddle::sim {

// The choices other than "which agent moves next". Option 0 is always the ordinary outcome.
// The trace hash covers these numbers: add new ones at the end.
enum class Choice : uint8_t {
  kWaiter,          // Which of several waiters wakes.
  kSpuriousWakeUp,  // 1: a wait may end for no reason.
  kFailAllocation,  // 1: this device allocation fails. Asked only under --fail-allocations.
  kMayBlock,        // 1: a call that CUDA says may block does.
  kKernelOrder,     // A number from which block and warp order follow.
  kAlgorithm,       // The winner of an autotuning search.
  kEntropy,         // The seed of all that the program draws from the system.
  kRacyAccess,      // 1: the plain access at this place in the code is a scheduling point.
  kStaleLoad,       // How many stores back from the newest an atomic load reads.
  kWeakFailure,     // 1: a weak compare-and-swap fails for no reason.
  kFill,            // What new memory holds. 0: zeros.
  kLongStall,       // 1: a long time-out may ring while other threads still have work to do.
  kFileSteps,       // 1: calls on files and pipes are scheduling points in this execution.
  kCount,
};

// A script finds a choice by counting those of its series. The picks of agents and the kinds up to
// kRacyAccess share series 0. Each later kind is a series of its own, and enters the trace hash
// only when its answer is not 0. So a seed keeps its meaning when a kind is added or asked more
// often.
constexpr uint8_t series_of(Choice choice) {
  return choice <= Choice::kRacyAccess ? 0 : static_cast<uint8_t>(choice);
}
inline constexpr size_t kSeries = static_cast<size_t>(Choice::kCount);

class Chooser {
 public:
  virtual ~Chooser() = default;

  // `candidates` are at least two, in order of id. `last` is the agent that moved last.
  virtual Agent& pick(std::span<Agent* const> candidates, const Agent& last) = 0;

  // A number below `options`, which is at least 2. For kRacyAccess, `subject` is the place. For
  // kKernelOrder, it is 0 if the order can matter only through a race, which any order shows.
  virtual uint32_t choose(Choice choice, uint32_t options, Address subject) = 0;

  // While races are ignored: the access at this place in the code has taken part in one.
  virtual void on_race(Address /*place*/) {}

  // A model has reached a bound of its own, and offers fewer options than a real machine has.
  // `what` completes "The search left out ...".
  virtual void on_cut(std::string_view /*what*/) {}

  // A chooser that watches is told of every step, also where there was nothing to choose.
  virtual bool watches() const { return false; }
  virtual void on_step(const Agent& /*agent*/) {}
  // The running step also does this. If the object is the step's own, it corrects what was said.
  virtual void on_touch(const Step& /*effect*/) {}
  // The running step made or woke `agent`, whose next step cannot come before it.
  virtual void on_cause(const Agent& /*agent*/) {}
};

}  // namespace heddle::sim
