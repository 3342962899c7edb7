// The search strategies that `--strategy` can name. The first is the default.
//
// To add one, add a row here and define `make_NAME_strategy` in a new file of sim/search/.
#pragma once

#include <array>
#include <string_view>

// X(name, is_systematic, takes_preemption_bound)
#define HEDDLE_STRATEGIES(X) \
  X(auto, false, false)      \
  X(random, false, false)    \
  X(pct, false, false)       \
  X(pos, false, false)       \
  X(urw, false, false)       \
  X(dfs, true, true)         \
  X(dpor, true, false)

namespace heddle::sim {

struct StrategyRow {
  std::string_view name;
  // It walks a finite tree in order. So it has one worker, no shards and no default budget.
  bool is_systematic;
  bool takes_preemption_bound;
};

inline constexpr std::array kStrategies = {
#define HEDDLE_STRATEGY(name, ...) StrategyRow{#name, __VA_ARGS__},
    HEDDLE_STRATEGIES(HEDDLE_STRATEGY)
#undef HEDDLE_STRATEGY
};

// Null if there is none.
constexpr const StrategyRow* strategy_named(std::string_view name) {
  for (const StrategyRow& row : kStrategies) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

}  // namespace heddle::sim
