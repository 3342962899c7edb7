// Recognises loops that only wait, which a systematic search must not unroll for ever.
//
// An agent that repeats a step while nothing changes is probably waiting. It is certainly so only
// if its registers and stack repeat too: a loop that gives up after five tries takes the same step
// each time, but counts. Leaving out further rounds of the first kind may lose executions, and of
// the second kind never does.
#pragma once

#include <optional>
#include <vector>

#include "sim/core/agent.hpp"

namespace heddle::sim {

class IdleLoops {
 public:
  enum class Spin : uint8_t { kNo, kProbably, kCertainly };

  // For a new execution, in which an agent spins once it has taken one idle step `rounds` times.
  void begin(uint32_t rounds);
  // Call this at each scheduling point, before the next two. Only then can a thread's state be
  // seen.
  void look_at_running_thread();
  void on_step(const Agent& agent);

  Spin spin_of(const Agent& agent) const;

  // For the running thread, which may now wake or fail for no reason. Whether it did so from this
  // very state, and has changed nothing since.
  bool repeats_spurious_event();
  void note_spurious_event();

 private:
  struct IdleStep {
    Address object;
    std::string_view action;
    uint64_t locals;
    std::optional<uint64_t> whole_state;  // Taken only once the step repeats.

    bool looks_like(const IdleStep& other) const {
      return object == other.object && action == other.action && locals == other.locals;
    }
  };
  struct History {
    std::vector<IdleStep> steps;           // Since anything changed.
    std::optional<uint64_t> whole_state;   // Before its next step.
    std::optional<uint64_t> retried_from;  // Its state at a spurious event that led to nothing.
  };

  IdleStep next_step_of(const Agent& agent) const;

  uint32_t rounds_ = 0;
  std::optional<AgentId> last_;     // Who took the last step.
  std::vector<History> histories_;  // By agent.
};

}  // namespace heddle::sim
