// A randomised strategy. Its picker chooses the next agent, and it makes every other choice itself.
#pragma once

#include <algorithm>
#include <memory>

#include "sim/core/world.hpp"
#include "sim/search/pickers.hpp"
#include "sim/search/racy_places.hpp"
#include "sim/search/rare_events.hpp"
#include "sim/search/strategy.hpp"

namespace heddle::sim {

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
    // The script of a hang would otherwise grow by a million choices.
    if (scheduler().suspects_hang()) return scheduler().ordinary_pick(candidates, last);
    if (rare_events_.rings_at_once()) [[unlikely]] {
      const auto clock = std::ranges::find_if(candidates, &Agent::is_clock);
      if (clock != candidates.end()) return **clock;
    }
    ++picks_;
    return picker_->pick(candidates, last, random_);
  }
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;
  void on_race(Address place) override { racy_.add(place); }
  bool watches() const override { return picker_->watches(); }
  void on_step(const Agent& agent) override { picker_->on_step(agent); }

 private:
  std::unique_ptr<Picker> picker_;
  Random random_;
  uint64_t index_ = 0;
  uint64_t picks_ = 0;
  bool has_new_points_ = false;  // The last execution found racy accesses, which become steps.
  bool wakes_spuriously_ = false;

  bool fails_allocations_;
  uint64_t first_allocations_ = 0;  // How many execution 0 made.
  uint64_t allocations_ = 0;
  uint64_t failing_allocation_ = 0;  // From 1; 0 is none.
  uint64_t failures_in_a_row_ = 0;

  RareEvents rare_events_;
  RacyPlaces racy_;
};

}  // namespace heddle::sim
