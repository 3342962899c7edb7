// `random`: every candidate is as likely as any other, at every step.
#include "sim/search/sampler.hpp"

namespace heddle::sim {
namespace {

class RandomPicker final : public Picker {
 public:
  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/, Random& random) override {
    return *candidates[random.below(candidates.size())];
  }
};

}  // namespace

std::unique_ptr<Picker> make_random_picker() {
  return std::make_unique<RandomPicker>();
}

std::unique_ptr<Strategy> make_random_strategy(const Job& job) {
  return std::make_unique<Sampler>(make_random_picker(), job.settings);
}

}  // namespace heddle::sim
