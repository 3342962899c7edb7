// Priorities for places in the code, not for agents. Part of `auto`; the idea of scheduling
// abstract events is that of RFF (Wolff, Shi, Duck, Mathur and Roychoudhury, 2024).
//
// A hundred threads that run the same code are then no harder than two: all of them wait at a step
// of low priority while the odd one out gets by. Half the executions rank every class of step; the
// others hold back one or two classes and leave the rest to chance.
#include "sim/core/world.hpp"
#include "sim/search/step_classes.hpp"

namespace heddle::sim {
namespace {

class CohortPicker final : public Picker {
 public:
  void begin(bool /*learns*/, Random& random) override {
    held_.clear();
    if (random.below(2) == 0 && !seen_.empty()) {
      for (uint64_t count = 1 + random.below(2); count > 0; --count) {
        held_.push_back(seen_[random.below(seen_.size())]);
      }
    }
    // A class that always outranks another would let a loop run to its end before the other moves.
    redraws_ = random.below(2) == 0;
    priorities_.clear();
    seen_.clear();
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/, Random& random) override {
    Agent* best = nullptr;
    uint64_t highest = 0;
    uint64_t ties = 0;
    for (Agent* agent : candidates) {
      const uint64_t priority =
          scheduler().idle_steps(*agent) >= kPollingSteps ? 0 : priority_of(*agent, random);
      if (priority > highest) {
        highest = priority;
        ties = 0;
      }
      if (priority == highest && random.below(++ties) == 0) best = agent;
    }
    // Loops that keep changing things while they wait must not starve the rest either.
    if (random.below(1024) == 0) return *candidates[random.below(candidates.size())];
    if (redraws_ && held_.empty() && highest != 0 && ties == 1) {
      priorities_[classes_.of_next_step(*best)] = random.next() | 1;
    }
    return *best;
  }

 private:
  uint64_t priority_of(const Agent& agent, Random& random) {
    const uint32_t number = classes_.of_next_step(agent);
    if (number >= priorities_.size()) priorities_.resize(number + 1);
    uint64_t& priority = priorities_[number];
    if (priority != 0) return priority;
    if (agent.next_step().object != Step::kPrivate) seen_.push_back(number);
    const auto rank = static_cast<uint64_t>(std::ranges::find(held_, number) - held_.begin());
    return priority = held_.empty() ? random.next() | 1 : rank + 1;
  }

  StepClasses classes_;
  std::vector<uint64_t> priorities_;  // By class; 0 is not drawn yet.
  std::vector<uint32_t> seen_;        // In this execution.
  std::vector<uint32_t> held_;
  bool redraws_ = false;
};

}  // namespace

std::unique_ptr<Picker> make_cohort_picker() {
  return std::make_unique<CohortPicker>();
}

}  // namespace heddle::sim
