#include "sim/core/long_stalls.hpp"

#include <algorithm>
#include <array>

#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

// Of the two kinds that make a loop go round many times, in one execution.
constexpr uint32_t kMostCostlyStalls = 2;

void begin_stall(const Agent& waiter, SiteId site) {
  hold_findings();
  note("The other threads were held up for so long that a time-out or a sleep ended first.",
       {party(waiter, Role::kContext, "stops waiting", site)});
}

}  // namespace

void LongStalls::offer_for_alarm(Agent& thread) {
  if (moves_alone_ || (waiter_ != &thread && allows_ringing())) return;
  waiter_ = nullptr;
  if (thread.alarm() > kLastLeap || scheduler_.suspects_hang()) return;
  constexpr std::array<uint64_t, 5> kTries = {0, 0, 128, 2048, 32768};  // By option.
  const Time wait = thread.alarm() - scheduler_.now();
  const uint32_t options = costly_stalls_ < kMostCostlyStalls ? kTries.size() : 2;
  const uint32_t option = scheduler_.choose(Choice::kLongStall, options, wait);
  // The stall must not itself look like a livelock.
  tries_ = std::min(kTries[option], settings().max_polls / 4);
  // One short wait can ring early as it is, and the program must bear that.
  if (option == 0 || (tries_ == 0 && wait <= Scheduler::kMaxStall / 8)) return;
  waiter_ = &thread;
  alarm_ = thread.alarm();
}

Time LongStalls::offer_for_deadline(const Agent& thread, bool has_polled) {
  if (costly_stalls_ == kMostCostlyStalls || scheduler_.suspects_hang()) return 0;
  constexpr std::array<Time, 4> kLeaps = {0, 11 * kSecond, 11 * 60 * kSecond, kLongestLeap};
  // The subject counts as the length of a wait, and only a loop that polls is waiting.
  const Address wait = has_polled ? kLongestLeap : 0;
  const Time leap = kLeaps[scheduler_.choose(Choice::kLongStall, kLeaps.size(), wait)];
  if (leap == 0) return 0;
  ++costly_stalls_;
  begin_stall(thread, sites().here());
  return leap;
}

std::optional<Time> LongStalls::ring() {
  if (!allows_ringing()) return std::nullopt;
  if (moves_alone_) return waiter_->alarm();
  begin_stall(*waiter_, waiter_->next_site());
  if (tries_ > 0) {
    constexpr uint64_t kStepsPerTry = 8;
    ++costly_stalls_;
    moves_alone_ = true;
    polls_ = 0;
    last_step_ = scheduler_.steps() + kStepsPerTry * tries_;
  }
  return alarm_;
}

bool LongStalls::goes_on_alone() {
  const bool can_move = waiter_->runnable() || waiter_->alarm() <= kLastLeap;
  if (can_move && polls_ < tries_ && scheduler_.steps() < last_step_) return true;
  moves_alone_ = false;
  waiter_ = nullptr;
  return false;
}

}  // namespace heddle::sim
