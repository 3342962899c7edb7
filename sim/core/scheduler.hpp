// Decides which agent moves next, and keeps virtual time.
//
// One agent runs at a time, from one scheduling point to its next. A step that does not call
// `progress` counts as waiting; when all agents have only waited for long enough, it is a livelock.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "sim/core/agent.hpp"
#include "sim/core/choice.hpp"
#include "sim/protocol/settings.hpp"

namespace heddle::sim {

class CycleWatch;
class LongStalls;

class Scheduler {
 public:
  static constexpr size_t kMaxAgents = 65'000;
  // A real machine can stall a thread, so a timer may ring while others could still run. A program
  // must bear stalls that add up to this. For longer ones, see long_stalls.hpp.
  static constexpr Time kMaxStall = 900'000'000;

  // `stuck` is called with the reason why the execution cannot go on, and does not return.
  Scheduler(const Settings& settings, Sites& sites, std::function<void(Cause)> stuck);
  ~Scheduler();

  // Gives the agent its id. It starts blocked, and must stay alive as long as the scheduler. The
  // first agent to be added is the main thread, which is running already.
  void add(Agent& agent);
  void wake(Agent& agent);     // Makes it runnable, unless it has finished.
  void suspend(Agent& agent);  // Makes it blocked.
  void finish(Agent& agent);
  // Wakes it at that time, or at once if that has passed. kNever cancels.
  void set_alarm(Agent& agent, Time time);

  Agent& current() const { return *current_; }
  // The thread whose stack this is: the current agent, unless that has no fiber.
  Agent& running_thread() const { return *on_stack_; }
  Agent& agent(AgentId id) const { return *agents_[index_of(id)]; }
  std::span<Agent* const> agents() const { return agents_; }
  // How many could move when the current step was chosen, counting the clock.
  size_t runnable_count() const { return runnable_.size(); }

  // A scheduling point of the running thread, which is about to take `step`. Returns when it is
  // next chosen; if it was suspended, that is after something wakes it.
  void point(Step step) { point(step, sites_.here()); }
  void point(Step step, SiteId site);
  // The running thread has finished or is parked for good: the others go on without it.
  [[noreturn]] void leave();

  // A number below `options`.
  uint32_t choose(Choice choice, uint32_t options, Address subject = 0);
  // See Chooser::on_cut.
  void note_cut(std::string_view what) {
    if (chooser_ != nullptr) chooser_->on_cut(what);
  }

  // For strategies that reason about which steps commute; see Chooser::on_touch and on_cause.
  // Waking an agent counts as a cause by itself.
  void touch(const Step& effect) {
    if (watched_) chooser_->on_touch(effect);
  }
  void cause(const Agent& agent) {
    if (watched_) chooser_->on_cause(agent);
  }
  // Lets a thread that waits for a lock move, or not. The release is no cause of its step: another
  // order of the acquisitions is possible.
  void set_enabled(Agent& agent, bool enabled);

  // This step changed something that another agent could be waiting for.
  void progress() { ++changes_; }
  // This step waited on purpose: it yielded, slept or queried. A costly one weighs as many.
  void polled(uint32_t weight = 1) { pending_polls_ += weight; }

  // Some threads wait for each other's locks. That is a deadlock even if others never stop; they
  // get a little while to, so that the report can show where they would have waited.
  void note_lock_cycle();
  bool has_lock_cycle() const { return deadlock_after_ != UINT64_MAX; }

  // How many steps the agent has taken since any agent last made progress.
  uint64_t idle_steps(const Agent& agent) const {
    return agent.idle_since_ == changes_ ? agent.idle_steps_ : 0;
  }
  // The choice of a schedule with no preemption: `last` goes on until it blocks or polls, and then
  // the others take turns.
  Agent& ordinary_pick(std::span<Agent* const> candidates, const Agent& last) const;

  // Whether, for fairness, a runnable agent has ever been left out of the candidates.
  bool has_held_back_any() const { return has_held_back_; }
  // Whether a short timer has been kept from ringing early, as kMaxStall demands.
  bool has_spent_stalls() const { return has_spent_stalls_; }

  // Null until the execution is long.
  const CycleWatch* cycle_watch() const { return cycle_watch_.get(); }
  // Whether the agents have repeated themselves for so long that no choice is worth making.
  bool suspects_hang() const { return suspects_hang_; }

  Time now() const { return now_; }
  // The current agent works for this long.
  void spend(Time nanoseconds) {
    now_ += nanoseconds;
    current_->processor_time_ += nanoseconds;
  }
  // The running thread is about to read the time of day, and may have a deadline in mind.
  void before_reading_time();
  // The program reads a processor clock, so it now matters whether a thread spins or soon blocks.
  void expect_processor_clocks() { has_processor_clocks_ = true; }

  uint64_t steps() const { return steps_; }
  // Covers every step and choice so far, and no address.
  uint64_t trace_hash() const { return trace_hash_; }
  void restart_trace_hash(uint64_t start) { trace_hash_ = start; }
  // The last steps, oldest first. Empty unless the execution is detailed.
  std::vector<Party> recent_steps() const;

  Chooser* chooser() const { return chooser_; }
  void set_chooser(Chooser* chooser) {
    chooser_ = chooser;
    watched_ = chooser != nullptr && chooser->watches();
  }
  // A counter in shared memory that each step raises, so that `heddle` can see a worker stall.
  void set_pulse(volatile uint64_t* pulse) { pulse_ = pulse; }

  // Without probes a program's atomics are invisible, and any of them could order two threads. To
  // raise no false alarm, each thread then counts as ordered after all that ran before it.
  bool sees_host_atomics() const { return sees_host_atomics_; }
  void set_sees_host_atomics() { sees_host_atomics_ = true; }

 private:
  class Clock;
  static constexpr uint64_t kFirstWatchedStep = 1 << 15;
  struct PastStep {
    const Agent* agent = nullptr;
    std::string_view action;
    SiteId site = SiteId::kNone;
    uint64_t repeats = 0;
  };

  void run_others();
  Agent& select();
  std::span<Agent* const> candidates();
  void account_for_last_step();
  void account_for_waiting(uint32_t polls);
  bool surely_spins();
  void hasten_time(uint64_t polls);
  void watch_last_step(bool changed, uint32_t polls);
  void pass_time_until(Time time);
  void advance_clock();
  bool may_ring_early() const;
  void update_clock();
  void begin_step(Agent& agent);
  void ring_alarms();
  void remember(const Agent& agent);
  bool is_polling(const Agent& agent) const;

  const Settings& settings_;
  Sites& sites_;
  std::function<void(Cause)> stuck_;
  Chooser* chooser_ = nullptr;  // Null before the program starts: every choice is the ordinary one.
  bool watched_ = false;
  volatile uint64_t* pulse_ = nullptr;

  std::vector<Agent*> agents_;
  std::vector<uint64_t> runnable_bits_;
  std::vector<Agent*> runnable_;  // In order of id; rebuilt from the bits when they have changed.
  bool runnable_changed_ = false;
  std::vector<Agent*> candidates_;
  bool has_held_back_ = false;
  bool has_spent_stalls_ = false;
  Agent* current_ = nullptr;
  Agent* on_stack_ = nullptr;  // The thread whose fiber is running.

  std::unique_ptr<Clock> clock_;  // Made with the first alarm.
  std::set<std::pair<Time, AgentId>> alarms_;
  Time now_ = 0;
  Time stalled_ = 0;  // How far the clock has jumped while threads could have run.
  std::unique_ptr<LongStalls> long_stalls_;
  bool has_processor_clocks_ = false;

  std::unique_ptr<CycleWatch> cycle_watch_;
  uint64_t first_watched_step_ = kFirstWatchedStep;
  bool suspects_hang_ = false;

  uint64_t steps_ = 0;
  uint64_t deadlock_after_ = UINT64_MAX;  // The step at which a cycle of locks is reported.
  uint64_t trace_hash_ = 0;
  uint64_t streak_ = 0;  // Steps in a row by the current agent.
  bool sees_host_atomics_ = false;
  order::VectorClock host_order_;  // Without probes: all that any thread has done so far.

  uint64_t changes_ = 0;     // How often `progress` has been called.
  uint64_t idle_since_ = 0;  // The value of `changes_` that the next two count from.
  uint64_t idle_steps_ = 0;
  uint64_t idle_polls_ = 0;
  uint32_t pending_polls_ = 0;  // Of the current step.

  std::array<PastStep, 16> past_{};
  uint64_t past_count_ = 0;
};

}  // namespace heddle::sim
