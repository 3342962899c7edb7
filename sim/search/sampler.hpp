// What all the randomised strategies share: every choice but that of the next agent.
#pragma once

#include <memory>
#include <set>

#include "sim/base/random.hpp"
#include "sim/search/strategy.hpp"

namespace heddle::sim {

// One way to choose the next agent at random.
class Picker {
 public:
  virtual ~Picker() = default;

  virtual bool needs_first_execution() const { return false; }
  // `random` is good for the whole execution.
  virtual void begin(uint64_t /*index*/, Random& /*random*/) {}
  virtual Agent& pick(std::span<Agent* const> candidates, const Agent& last, Random& random) = 0;
  virtual void end() {}

  // Asked after `begin`.
  virtual bool watches() const { return false; }
  virtual void on_step(const Agent& /*agent*/) {}
  virtual void on_cause(const Agent& /*agent*/) {}
};

std::unique_ptr<Picker> make_random_picker();

class Sampler final : public Strategy {
 public:
  Sampler(std::unique_ptr<Picker> picker, const Settings& settings)
      : picker_(std::move(picker)), fails_allocations_(settings.fail_allocations) {}

  bool needs_first_execution() const override {
    return fails_allocations_ || picker_->needs_first_execution();
  }
  bool begin(uint64_t index, uint64_t seed) override;
  bool end() override;

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    return picker_->pick(candidates, last, random_);
  }
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;
  void on_race(Address place) override { newly_racy_.insert(place); }
  bool watches() const override { return picker_->watches(); }
  void on_step(const Agent& agent) override { picker_->on_step(agent); }
  void on_cause(const Agent& agent) override { picker_->on_cause(agent); }

 private:
  std::unique_ptr<Picker> picker_;
  Random random_;
  uint64_t index_ = 0;
  bool wakes_spuriously_ = false;

  bool fails_allocations_;
  uint64_t first_allocations_ = 0;  // How many execution 0 made.
  uint64_t allocations_ = 0;
  uint64_t failing_allocation_ = 0;  // From 1; 0 is none.
  uint64_t failures_in_a_row_ = 0;

  std::set<Address> racy_;  // Only looked up, never walked.
  std::set<Address> newly_racy_;
};

}  // namespace heddle::sim
