#include "sim/search/rare_events.hpp"

namespace heddle::sim {
namespace {

struct Odds {
  Choice choice;
  uint32_t executions;  // One execution in this many has the event,
  uint32_t rates;       // at one chance in 2, 4, ... or 2 to the power of this.
};

constexpr std::array<Odds, 3> kOdds = {{{Choice::kStaleLoad, 1, 3},
                                        {Choice::kWeakFailure, 4, 3},
                                        {Choice::kLongStall, 8, 4}}};

}  // namespace

void RareEvents::begin(uint64_t index, uint64_t seed) {
  random_ = Random(scramble(~seed));
  for (const Odds& odds : kOdds) {
    const bool happens = index != 0 && random_.below(odds.executions) == 0;
    one_in_[series_of(odds.choice)] = happens ? 2U << random_.below(odds.rates) : 0;
  }
}

uint32_t RareEvents::choose(Choice choice, uint32_t options) {
  const uint32_t one_in = one_in_[series_of(choice)];
  return one_in != 0 && random_.below(one_in) == 0 ? 1 + random_.below(options - 1) : 0;
}

}  // namespace heddle::sim
