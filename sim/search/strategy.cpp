#include "sim/search/strategy.hpp"

#include "sim/search/sampler.hpp"

namespace heddle::sim {

std::unique_ptr<Strategy> make_strategy(const Job& job) {
  return std::make_unique<Sampler>(make_random_picker(), job.settings);
}

}  // namespace heddle::sim
