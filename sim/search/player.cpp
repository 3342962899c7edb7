#include "sim/search/player.hpp"

#include <fmt/core.h>

#include "sim/core/world.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim {
namespace {

[[noreturn]] void diverge(const char* reason) {
  const PersistentScope rolled_back(false);
  const Agent& last = scheduler().current();
  report_and_stop({Cause::kReplayDiverged,
                   fmt::format("The program diverged at or before step {}: {}.",
                               scheduler().steps() + 1, reason),
                   {party(last, Role::kContext, "moved last", last.next_site())}});
}

}  // namespace

const Deviation* Player::next_deviation(uint8_t series) {
  const uint64_t position = positions_[series]++;
  if (next_ == script_.deviations.size()) return nullptr;
  const Deviation& next = script_.deviations[next_];
  if (next.series != series || next.position != position) return nullptr;
  ++next_;
  return &next;
}

Agent& Player::pick(std::span<Agent* const> candidates, const Agent& last) {
  const Deviation* deviation = next_deviation(0);
  if (deviation == nullptr) return scheduler().ordinary_pick(candidates, last);
  for (Agent* agent : candidates) {
    if (index_of(agent->id()) == deviation->value) return *agent;
  }
  diverge("the thread or stream that moved here in the recording cannot move");
}

uint32_t Player::choose(Choice choice, uint32_t options, Address /*subject*/) {
  const Deviation* deviation = next_deviation(series_of(choice));
  if (deviation == nullptr) return 0;
  if (deviation->value >= options) diverge("the recording makes a choice that is not open here");
  return deviation->value;
}

}  // namespace heddle::sim
