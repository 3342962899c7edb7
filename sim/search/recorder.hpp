// Stands between the scheduler and any chooser, and writes down the choices that the chooser makes.
//
// It calls the chooser inside a PersistentScope, so what a chooser allocates outlives the
// execution.
#pragma once

#include <array>
#include <vector>

#include "sim/core/choice.hpp"
#include "sim/core/execution.hpp"

namespace heddle::sim {

class Recorder final : public Chooser {
 public:
  // Fills in the script, choices, preemptions and steps of `execution`.
  explicit Recorder(Execution& execution) : execution_(execution) {}

  struct Mode {
    bool log_steps = false;               // Keep the first steps too,
    std::vector<StepRun> expected_steps;  // and stop an execution that departs from these.
    bool hide_shared_start = false;       // Tell the chooser of no step before the first choice.
  };

  // Comes before each execution.
  void reset(Chooser& chooser, Mode mode);

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override;
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;
  void on_race(Address place) override;
  void on_cut(std::string_view what) override;
  bool watches() const override { return mode_.log_steps || watched_; }
  void on_step(const Agent& agent) override;
  void on_touch(const Step& effect) override;
  void on_cause(const Agent& agent) override;

 private:
  bool is_full() const;
  void log(const Agent& agent);
  void compare(const Agent& agent);

  Execution& execution_;
  size_t fill_deviations_ = 0;
  Chooser* chooser_ = nullptr;
  bool watched_ = false;  // Whether `chooser_` wants to hear of steps.
  Mode mode_;
  std::array<uint64_t, kSeries> positions_{};  // The choices so far in each series.
  size_t expected_run_ = 0;  // The index of the expected run that the next step must match.
};

// Whether choosing `chosen` interrupts an agent that could go on, or lets time pass needlessly.
inline bool is_preemption(const Agent& chosen, const Agent& ordinary, const Agent& last) {
  return &chosen != &ordinary && (&ordinary == &last || chosen.is_clock());
}

}  // namespace heddle::sim
