#include "sim/search/rare_events.hpp"

namespace heddle::sim {
namespace {

struct Odds {
  Choice choice;
  uint32_t executions;            // One execution in this many has the event,
  std::array<uint32_t, 4> rates;  // at one chance in one of these.
};

constexpr std::array<Odds, 4> kOdds = {{{Choice::kStaleLoad, 1, {2, 2, 4, 8}},
                                        {Choice::kWeakFailure, 4, {2, 2, 4, 8}},
                                        {Choice::kLongStall, 8, {1, 2, 4, 16}},
                                        {Choice::kFileSteps, 3, {1, 1, 1, 1}}}};

}  // namespace

void RareEvents::begin(uint64_t index, uint64_t seed) {
  random_ = Random(scramble(~seed));
  rings_at_once_ = false;
  for (const Odds& odds : kOdds) {
    const bool happens = index != 0 && random_.below(odds.executions) == 0;
    one_in_[series_of(odds.choice)] = happens ? odds.rates[random_.below(odds.rates.size())] : 0;
  }
}

uint32_t RareEvents::choose(Choice choice, uint32_t options) {
  const uint32_t one_in = one_in_[series_of(choice)];
  if (one_in == 0 || random_.below(one_in) != 0) return 0;
  if (choice == Choice::kLongStall) rings_at_once_ = random_.below(2) == 0;
  return 1 + random_.below(options - 1);
}

}  // namespace heddle::sim
