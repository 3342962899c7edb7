// Lets a time-out of any length ring first, as it does when a busy machine stalls the other
// threads.
//
// Programs write a time-out in three ways, and Choice::kLongStall is offered for each:
//
// - One wait with a deadline. The clock may jump to its alarm although others could move.
// - So many tries, with a sleep between them. After the jump only the sleeper moves, for a while.
// - A comparison of the clock with a deadline. Time leaps just before a reading.
//
// From the first such stall on, findings are only held; see hold_findings in outcome.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/agent.hpp"

namespace heddle::sim {

class Scheduler;

// Time makes no leap beyond this, so that it neither overflows nor reaches what means "never".
inline constexpr Time kLastLeap = Time{50} * 365 * 24 * 3600 * kSecond;

// Just over a day, and unlike any time-out that a program would write.
inline constexpr Time kLongestLeap = Time{25} * 3600 * kSecond + 1;

class LongStalls {
 public:
  explicit LongStalls(Scheduler& scheduler) : scheduler_(scheduler) {}

  // The thread has just set its alarm.
  void offer_for_alarm(Agent& thread);
  // The thread reads the clock after polling or other steps. Gives how far time leaps.
  Time offer_for_deadline(const Agent& thread, bool has_polled);

  // Whether the clock may move although others could.
  bool allows_ringing() const {
    return waiter_ != nullptr && (moves_alone_ ? waiter_->alarm() != kNever : is_waiting());
  }
  // The clock does so. Gives the time to which it jumps, if that is a long stall.
  std::optional<Time> ring();

  // The thread for which all others are stalled, or null. It is runnable, or has an alarm.
  Agent* lone_mover() { return moves_alone_ && goes_on_alone() ? waiter_ : nullptr; }
  void count_polls(uint32_t polls) { polls_ += polls; }

 private:
  bool is_waiting() const { return waiter_->alarm() == alarm_ && !waiter_->runnable(); }
  bool goes_on_alone();

  Scheduler& scheduler_;
  Agent* waiter_ = nullptr;  // The thread whose alarm may ring early.
  Time alarm_ = kNever;
  uint64_t tries_ = 0;  // For how many polls it will then move alone.
  bool moves_alone_ = false;
  uint64_t polls_ = 0;      // Since it began to.
  uint64_t last_step_ = 0;  // Ends that, if the thread works and does not poll.
  uint32_t costly_stalls_ = 0;
};

}  // namespace heddle::sim
