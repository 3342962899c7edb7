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

#include "sim/base/settings.hpp"
#include "sim/core/agent.hpp"
#include "sim/core/choice.hpp"

namespace heddle::sim {

class Scheduler {
 public:
  static constexpr size_t kMaxAgents = 65'000;

  // `stuck` is called with kDeadlock, kLivelock or kLimit, and does not return.
  Scheduler(const Settings& settings, Sites& sites, std::function<void(Kind)> stuck);
  ~Scheduler();

  // Gives the agent its id. It starts blocked, and must stay alive as long as the scheduler.
  // The first one is taken to be running already.
  void add(Agent& agent);
  void wake(Agent& agent);     // Makes it runnable, unless it has finished.
  void suspend(Agent& agent);  // Makes it blocked.
  void finish(Agent& agent);
  // Wakes it at that time, or at once if that has passed. kNever cancels.
  void set_alarm(Agent& agent, Time time);

  Agent& current() const { return *current_; }
  Agent& agent(AgentId id) const { return *agents_[index_of(id)]; }
  std::span<Agent* const> agents() const { return agents_; }

  // A scheduling point of the running thread, which is about to take `step`. Returns when it is
  // next chosen; if it was suspended, that is after something wakes it.
  void point(Step step);
  // The running thread has finished or is parked for good: the others go on without it.
  [[noreturn]] void leave();

  // A number below `options`.
  uint32_t choose(Choice choice, uint32_t options);

  // This step changed something that another agent could be waiting for.
  void progress() { ++changes_; }
  // This step waited on purpose: it yielded, slept or queried. A costly one weighs as many.
  void polled(uint32_t weight = 1) { pending_polls_ += weight; }

  Time now() const { return now_; }
  void spend(Time nanoseconds) { now_ += nanoseconds; }

  uint64_t steps() const { return steps_; }
  // Covers every step and choice so far, and no address.
  uint64_t trace_hash() const { return trace_hash_; }
  // The last steps, oldest first. Empty unless the execution is detailed.
  std::vector<Witness> recent_steps() const;

  void set_chooser(Chooser* chooser) { chooser_ = chooser; }

  // Without probes a program's atomics are invisible, and any of them could order two threads. To
  // raise no false alarm, each thread then counts as ordered after all that ran before it.
  bool sees_host_atomics() const { return sees_host_atomics_; }
  void set_sees_host_atomics() { sees_host_atomics_ = true; }

 private:
  class Clock;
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
  void begin_step(Agent& agent);
  void ring_alarms();
  void remember(const Agent& agent);
  bool is_polling(const Agent& agent) const;

  const Settings& settings_;
  Sites& sites_;
  std::function<void(Kind)> stuck_;
  Chooser* chooser_ = nullptr;  // Null before the program starts: every choice is the ordinary one.

  std::vector<Agent*> agents_;
  std::vector<Agent*> runnable_;  // In order of id.
  std::vector<Agent*> candidates_;
  Agent* current_ = nullptr;
  Agent* on_stack_ = nullptr;  // The thread whose fiber is running.

  std::unique_ptr<Clock> clock_;  // Made with the first alarm.
  std::set<std::pair<Time, AgentId>> alarms_;
  Time now_ = 0;
  Time stalled_ = 0;  // How far the clock has jumped while threads could have run.

  uint64_t steps_ = 0;
  uint64_t trace_hash_ = 0;
  bool sees_host_atomics_ = false;

  uint64_t changes_ = 0;
  uint64_t idle_since_ = 0;  // The value of `changes_` that the next three count from.
  uint64_t idle_steps_ = 0;
  uint64_t idle_polls_ = 0;
  Time idle_start_ = 0;
  uint32_t pending_polls_ = 0;

  std::array<PastStep, 16> past_{};
  uint64_t past_count_ = 0;
};

}  // namespace heddle::sim
