// `pct`: probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010).
//
// Agents get random priorities and the highest runs; at d - 1 random choices the running one drops
// to the bottom. Departures: d is drawn from 1 to 5 for each execution, so nobody has to guess it;
// the number of choices is that of execution 0; and an agent that polls drops too.
#include <algorithm>
#include <array>

#include "sim/core/world.hpp"
#include "sim/search/sampler.hpp"

namespace heddle::sim {
namespace {

class PctPicker final : public Picker {
 public:
  bool needs_first_execution() const override { return true; }

  void begin(bool learns, Random& random) override {
    constexpr std::array kChanges = {0, 1, 1, 2, 2, 2, 3, 4};
    learns_ = learns;
    picks_ = 0;
    bottom_ = kFirstBottom;
    priorities_.clear();
    changes_.resize(kChanges[random.below(kChanges.size())]);
    for (uint64_t& change : changes_) change = random.below(length_ + length_ / 8 + 1);
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& last, Random& random) override {
    // An execution far longer than expected has a loop that waits for someone of lower priority.
    const bool overruns = picks_ > 4 * length_ + 100 && picks_ % 16 == 0;
    if (overruns || std::ranges::find(changes_, picks_) != changes_.end() ||
        scheduler().idle_steps(last) >= kPollingSteps) {
      entry_for(priorities_, last.id()) = --bottom_;
    }
    ++picks_;
    Agent* best = nullptr;
    uint64_t highest = 0;
    for (Agent* agent : candidates) {
      uint64_t& priority = entry_for(priorities_, agent->id());
      if (priority == 0) priority = random.next() | kFirstBottom;
      if (priority > highest) {
        highest = priority;
        best = agent;
      }
    }
    return *best;
  }

  void end(uint64_t picks) override {
    if (learns_) length_ = picks;
  }

 private:
  static constexpr uint64_t kFirstBottom = uint64_t{1} << 63;

  bool learns_ = false;
  uint64_t length_ = 100;
  uint64_t picks_ = 0;
  uint64_t bottom_ = 0;
  std::vector<uint64_t> priorities_;
  std::vector<uint64_t> changes_;
};

}  // namespace

std::unique_ptr<Picker> make_pct_picker() {
  return std::make_unique<PctPicker>();
}

std::unique_ptr<Strategy> make_pct_strategy(const Job& job) {
  return std::make_unique<Sampler>(make_pct_picker(), job.settings);
}

}  // namespace heddle::sim
