// Finds a hang beside threads that keep ticking, such as a heartbeat that sleeps and counts.
//
// In a long execution the watch sorts steps by agent, action and place in the code. A step of a new
// sort is progress, and starts a new *repetition*. A repetition that lasts long enough is a hang.
//
// No watch can see whether a loop's counter has a bound. So "long enough" depends on how much each
// loop looks like a ticker and how little like a job, and some loops are never judged at all:
//
//   A loop that     checks for a signal   and that main awaits   is a hang after
//   sleeps          yes                   no                     0.1 * --max-polls steps
//   sleeps          no                    no                     0.5 *
//   sleeps          yes                   yes                    0.5 *
//   yields          yes                   either                 2 *, or 5 * if awaited and writing
//   never waits     yes                   no, or only reads      5 *
//
// A loop checks for a signal if it loads an atomic that never changes, or if it times out or
// queries in vain. The main thread awaits itself, what it joins, and so on.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "sim/core/agent.hpp"

namespace heddle::sim {

class Scheduler;

class CycleWatch {
 public:
  // A hang also lasts at least this long.
  static constexpr Time kLeastTime = 3600 * kSecond;
  // A repetition is not judged before each timer has rung many times, unless it is this far off.
  static constexpr Time kHorizon = 24 * kLeastTime;

  // What became of a step.
  struct Effect {
    bool changed = false;  // It called Scheduler::progress.
    uint32_t polls = 0;
  };

  CycleWatch(const Scheduler& scheduler, uint64_t max_polls)
      : scheduler_(scheduler), max_polls_(max_polls) {}

  // These two bracket each step from number `first_step` on. The second gives the cause of a hang.
  void begin_step(const Agent& agent);
  std::optional<Cause> end_step(Effect effect);
  // Watching costs time, so it pauses while the program is plainly at work.
  uint64_t first_step() const { return first_step_; }

  // The repetition is so long that its order is no longer worth varying.
  bool suspects_hang() const { return suspects_hang_; }
  // The repetition has more than enough steps, and lacks only virtual time.
  bool lacks_only_time() const { return lacks_only_time_; }

  // For the report.
  uint64_t steps_needed() const { return steps_needed_; }
  bool repeats(const Agent& agent) const;
  bool changes_nothing(const Agent& agent) const { return loop_of(agent).changes == 0; }

 private:
  // What one agent has done in this repetition. A step counts as many times as it polls.
  struct Loop {
    uint64_t steps = 0;
    uint64_t last_step = 0;  // The value of `steps_` after its latest.
    uint64_t polls = 0;
    uint64_t sleeps = 0;  // Waits with a deadline too.
    uint64_t changes = 0;
    uint64_t vain_checks = 0;   // Time-outs, failed attempts to lock, and queries.
    uint64_t shared_steps = 0;  // On anything that other agents can see.
  };
  // An atomic or volatile variable that an agent loads.
  struct Flag {
    AgentId reader{};
    Address address = 0;
    uint64_t loads = 0;
    bool has_changed = false;
  };
  // In tenths of --max-polls: the steps that make a hang, and those after which time is hastened.
  struct Patience {
    uint64_t steps = 0;
    uint64_t steps_before_haste = 0;
  };

  void restart();
  void pause();
  void count(Effect effect);
  void count_flag(bool changed);
  std::optional<Cause> review();
  const Loop& loop_of(const Agent& agent) const;
  bool sleeps(const Loop& loop) const;
  bool checks_for_signal(const Agent& agent) const;
  std::vector<bool> awaited_by_main() const;
  bool is_forsaken(Agent& agent) const;
  std::optional<Patience> patience_with(const Agent& agent, bool is_awaited,
                                        bool any_forsaken) const;

  const Scheduler& scheduler_;
  uint64_t max_polls_;
  uint64_t first_step_ = 0;
  uint64_t until_review_ = 0;
  uint64_t restarts_in_a_row_ = 0;  // Reviews that found the repetition only just begun.
  std::set<std::tuple<AgentId, Address, std::string_view>> known_steps_;

  const Agent* mover_ = nullptr;  // Of the step in progress, if that is watched.
  Step step_;

  // The repetition.
  Time began_ = 0;
  uint64_t steps_ = 0;
  uint64_t rests_ = 0;       // How often all were blocked until the next alarm.
  std::vector<Loop> loops_;  // By agent.
  std::vector<Flag> flags_;
  uint64_t steps_needed_ = 0;
  bool suspects_hang_ = false;
  bool lacks_only_time_ = false;
};

}  // namespace heddle::sim
