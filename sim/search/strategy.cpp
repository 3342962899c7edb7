#include "sim/search/strategy.hpp"

#include <array>

#include "sim/base/assert.hpp"
#include "sim/search/sampler.hpp"
#include "sim/search/systematic.hpp"

namespace heddle::sim {

std::unique_ptr<Strategy> make_strategy(const Job& job) {
  if (job.strategy == "dfs") return make_dfs(job.preemption_bound);
  if (job.strategy == "dpor") return make_dpor();
  constexpr std::array<std::pair<std::string_view, std::unique_ptr<Picker> (*)()>, 5> kPickers = {{
      {"auto", make_auto_picker},
      {"random", make_random_picker},
      {"pct", make_pct_picker},
      {"pos", make_pos_picker},
      {"urw", make_urw_picker},
  }};
  for (const auto& [name, make] : kPickers) {
    if (name == job.strategy) return std::make_unique<Sampler>(make(), job.settings);
  }
  invariant_broken("the strategy is known", __FILE__, __LINE__);
}

}  // namespace heddle::sim
