// Stands between the scheduler and any chooser, and writes down the script of the execution.
#pragma once

#include <vector>

#include "sim/core/choice.hpp"
#include "sim/protocol/script.hpp"

namespace heddle::sim {

// The chooser behind it allocates from the persistent heap.
class Recorder final : public Chooser {
 public:
  // With `log_steps` it also keeps the first steps, and stops an execution that departs from
  // `expected`.
  void reset(Chooser& chooser, bool log_steps, std::vector<StepRun> expected = {});

  const std::vector<Deviation>& deviations() const { return deviations_; }
  const std::vector<StepRun>& steps() const { return steps_; }
  uint64_t choices() const { return position_; }
  uint64_t preemptions() const { return preemptions_; }

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override;
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;
  void on_race(Address place) override;
  bool watches() const override { return log_steps_ || watched_; }
  void on_step(const Agent& agent) override;
  void on_touch(const Step& effect) override;
  void on_cause(const Agent& agent) override;

 private:
  bool is_full() const;
  void log(const Agent& agent);
  void compare(const Agent& agent);

  Chooser* chooser_ = nullptr;
  bool watched_ = false;
  bool log_steps_ = false;
  uint64_t position_ = 0;
  uint64_t preemptions_ = 0;
  std::vector<Deviation> deviations_;
  std::vector<StepRun> steps_;
  std::vector<StepRun> expected_;
  size_t expected_run_ = 0;
};

// Whether choosing `chosen` interrupts an agent that could go on, or lets time pass needlessly.
inline bool is_preemption(const Agent& chosen, const Agent& ordinary, const Agent& last) {
  return &chosen != &ordinary && (&ordinary == &last || chosen.is_clock());
}

}  // namespace heddle::sim
