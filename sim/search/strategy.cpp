#include "sim/search/strategy.hpp"

#include "sim/base/assert.hpp"

namespace heddle::sim {

std::unique_ptr<Strategy> make_strategy(const Job& job) {
#define HEDDLE_STRATEGY(name, ...) \
  if (job.strategy == #name) return make_##name##_strategy(job);
  HEDDLE_STRATEGIES(HEDDLE_STRATEGY)
#undef HEDDLE_STRATEGY
  invariant_broken("the strategy is known", __FILE__, __LINE__);
}

}  // namespace heddle::sim
