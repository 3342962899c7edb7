// `auto`: all the pickers, steered by what they turn up.
//
// An execution is interesting if it has a new pair: two conflicting steps on one object, one right
// after the other, by different agents, named by their classes. A picker that finds new pairs is
// drawn more often for a while, and one execution in five follows an interesting one up to its new
// pair and goes on differently from there.
#include <algorithm>
#include <array>
#include <unordered_set>

#include "sim/search/sampler.hpp"
#include "sim/search/step_classes.hpp"

namespace heddle::sim {
namespace {

// The pairs that have been seen in any execution.
class Pairs {
 public:
  void begin() {
    constexpr size_t kMostObjects = 1 << 18;
    ++execution_;
    if (objects_ <= kMostObjects) return;
    last_ = {};
    objects_ = 0;
  }

  // Whether this step completes a new pair.
  bool add(const Agent& agent) {
    const Step& step = agent.next_step();
    if (step.object == Step::kPrivate) return false;
    const Use use = {execution_, classes_.of_next_step(agent), agent.id(), step.changes_object};
    const Use before = std::exchange(last_[step.object], use);
    objects_ += before.execution == 0 ? 1 : 0;
    return before.execution == execution_ && before.agent != use.agent &&
           (before.changes || use.changes) &&
           seen_.insert(uint64_t{before.step_class} << 32 | use.step_class).second;
  }

 private:
  struct Use {
    uint64_t execution = 0;
    uint32_t step_class = 0;
    AgentId agent{};
    bool changes = false;
  };

  uint64_t execution_ = 0;
  StepClasses classes_;
  AddressTable<Use> last_;
  size_t objects_ = 0;
  std::unordered_set<uint64_t> seen_;
};

class AutoPicker final : public Picker {
 public:
  void begin(bool learns, Random& random) override {
    // Once in a while all look again, since the first execution need not be typical.
    learns_ = learns || executions_ % 64 == 0;
    arm_ = executions_++ == 0 ? arms_.data() : &draw_arm(random);
    for (Arm& arm : arms_) {
      if (learns_ || &arm == arm_) arm.picker->begin(learns_, random);
    }
    pairs_.begin();
    picks_.clear();
    new_pair_at_.reset();
    prefix_.clear();
    if (!corpus_.empty() && random.below(5) == 0) {
      prefix_ = corpus_[random.below(corpus_.size())];
      prefix_.resize(prefix_.size() - random.below(std::min<size_t>(prefix_.size(), 4)));
    }
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& last, Random& random) override {
    Agent* chosen = nullptr;
    if (picks_.size() < prefix_.size()) {
      const auto found = std::ranges::find(candidates, prefix_[picks_.size()], &Agent::id);
      if (found != candidates.end()) chosen = *found;
    }
    if (chosen == nullptr) chosen = &arm_->picker->pick(candidates, last, random);
    if (picks_.size() < kLongestPrefix) picks_.push_back(chosen->id());
    return *chosen;
  }

  bool watches() const override { return true; }

  void on_step(const Agent& agent) override {
    if (pairs_.add(agent)) new_pair_at_ = picks_.size();
    for (Arm& arm : arms_) {
      if (learns_ || &arm == arm_) arm.picker->on_step(agent);
    }
  }

  void end(uint64_t picks) override {
    for (Arm& arm : arms_) {
      if (learns_ || &arm == arm_) arm.picker->end(picks);
    }
    arm_->bonus = new_pair_at_ ? std::min(arm_->bonus + kReward, 3 * kReward) : arm_->bonus * 7 / 8;
    if (!new_pair_at_) return;
    picks_.resize(*new_pair_at_);
    if (corpus_.size() == kCorpusSize) corpus_.erase(corpus_.begin());
    corpus_.push_back(picks_);
  }

 private:
  static constexpr uint64_t kReward = 32;
  static constexpr size_t kCorpusSize = 64;
  static constexpr size_t kLongestPrefix = 20'000;

  // One picker, and its odds of being drawn.
  struct Arm {
    std::unique_ptr<Picker> picker;
    uint64_t weight;
    uint64_t bonus = 0;  // Earned by finding new pairs.
  };

  Arm& draw_arm(Random& random) {
    uint64_t total = 0;
    Arm* drawn = nullptr;
    for (Arm& arm : arms_) {
      if (random.below(total += arm.weight + arm.bonus) < arm.weight + arm.bonus) drawn = &arm;
    }
    return *drawn;
  }

  std::array<Arm, 6> arms_ = {{{make_random_picker(), 32},
                               {make_pct_picker(), 64},
                               {make_pos_picker(), 48},
                               {make_urw_picker(), 48},
                               {make_cohort_picker(), 96},
                               {make_turn_picker(), 48}}};
  Arm* arm_ = nullptr;
  uint64_t executions_ = 0;
  bool learns_ = false;
  Pairs pairs_;
  std::vector<AgentId> picks_;
  std::optional<size_t> new_pair_at_;  // How many picks led to this execution's last new pair.
  std::vector<AgentId> prefix_;        // The picks that this execution begins with.
  std::vector<std::vector<AgentId>> corpus_;  // The picks of recent interesting executions.
};

}  // namespace

std::unique_ptr<Strategy> make_auto_strategy(const Job& job) {
  return std::make_unique<Sampler>(std::make_unique<AutoPicker>(), job.settings);
}

}  // namespace heddle::sim
