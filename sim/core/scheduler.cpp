#include "sim/core/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/base/assert.hpp"
#include "sim/core/cycle_watch.hpp"
#include "sim/core/long_stalls.hpp"
#include "sim/core/spin_proof.hpp"
#include "sim/core/timeline.hpp"
#include "sim/core/world.hpp"
#include "sim/process/fiber.hpp"

namespace heddle::sim {
namespace {

constexpr Time kStepTime = 100;
// No strategy may starve the others for longer than these many idle steps, or steps of any kind.
constexpr uint64_t kPatience = 256;
constexpr uint64_t kMaxStreak = 10'000;
// After this many idle steps an ordinary schedule moves on. Fewer would cut short plain reading.
constexpr uint64_t kOrdinaryPatience = 24;
// Loads that nobody marked as polling may be real work, and are given this much longer.
constexpr uint64_t kUnmarkedFactor = 10;
// A thread that has idled for this many steps without blocking is not about to block: it spins.
constexpr uint64_t kSureSpin = 1 << 14;

uint64_t mix(uint64_t hash, uint64_t value) {
  return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15 + 1;
}

// Tells the actions apart without reading all of their text.
uint64_t fingerprint(std::string_view action) {
  const auto letter = [&](size_t index) { return uint64_t{static_cast<uint8_t>(action[index])}; };
  if (action.empty()) return 0;
  return action.size() | letter(0) << 8 | letter(action.size() / 2) << 16 |
         letter(action.size() - 1) << 24;
}

}  // namespace

// Its step lets time pass until the next alarm.
class Scheduler::Clock final : public Agent {
 public:
  explicit Clock(Scheduler& scheduler) : Agent("the clock"), scheduler_(scheduler) {
    set_next_step({"advances to the next timer"}, SiteId::kNone);
  }

  void advance() override { scheduler_.advance_clock(); }

 private:
  Scheduler& scheduler_;
};

Scheduler::Scheduler(const Settings& settings, Sites& sites, std::function<void(Cause)> stuck)
    : settings_(settings),
      sites_(sites),
      stuck_(std::move(stuck)),
      long_stalls_(std::make_unique<LongStalls>(*this)) {
  constexpr size_t kUsualAgents = 16;
  agents_.reserve(kUsualAgents);
  runnable_.reserve(kUsualAgents);
}

Scheduler::~Scheduler() = default;

void Scheduler::add(Agent& agent) {
  HEDDLE_ASSERT(agent.tick() == 0);  // It has not been added before.
  if (agents_.size() == kMaxAgents) {
    report_and_stop(
        {Cause::kTooManyAgents, fmt::format("The program made more than {} threads and streams "
                                            "in one execution.",
                                            kMaxAgents)});
  }
  agent.id_ = static_cast<AgentId>(agents_.size());
  agent.clock_.start(agent.id_);
  agents_.push_back(&agent);
  runnable_bits_.resize((agents_.size() + 63) / 64);
  if (current_ == nullptr) {
    current_ = on_stack_ = &agent;
    wake(agent);
  }
}

void Scheduler::set_enabled(Agent& agent, bool enabled) {
  if (agent.finished() || agent.runnable() == enabled) return;
  agent.state_ = enabled ? Agent::State::kRunnable : Agent::State::kBlocked;
  runnable_bits_[index_of(agent.id_) / 64] ^= uint64_t{1} << index_of(agent.id_) % 64;
  runnable_changed_ = true;
}

void Scheduler::wake(Agent& agent) {
  if (!agent.runnable()) cause(agent);
  set_enabled(agent, true);
}

void Scheduler::suspend(Agent& agent) {
  set_enabled(agent, false);
}

void Scheduler::finish(Agent& agent) {
  suspend(agent);
  set_alarm(agent, kNever);
  agent.state_ = Agent::State::kFinished;
  progress();
}

void Scheduler::set_alarm(Agent& agent, Time time) {
  if (agent.alarm_ != kNever) alarms_.erase({std::exchange(agent.alarm_, kNever), agent.id_});
  if (time == kNever) return;
  if (time <= now_) return wake(agent);
  if (!clock_) {
    clock_ = std::make_unique<Clock>(*this);
    clock_->is_clock_ = true;
    add(*clock_);
  }
  agent.alarm_ = time;
  alarms_.emplace(time, agent.id_);
  cause(*clock_);
  const bool has_company = agents_.size() > 2;  // Besides itself and the clock.
  if (agent.is_thread() && has_company) long_stalls_->offer_for_alarm(agent);
}

void Scheduler::before_reading_time() {
  const bool has_polled = std::exchange(current_->has_polled_, false);
  const uint64_t last_reading = std::exchange(current_->steps_at_reading_, current_->steps_taken_);
  const bool ends_span = last_reading < current_->steps_taken_;
  if ((!has_polled && !ends_span) || agents_.size() <= (clock_ ? 2 : 1)) return;
  now_ += long_stalls_->offer_for_deadline(*current_, has_polled);
}

// Those that spin meanwhile use the processor. All others are blocked or stalled.
void Scheduler::pass_time_until(Time time) {
  if (time <= now_) return;
  if (has_processor_clocks_) {
    for (Agent* agent : runnable_) {
      if (agent->spins_ >= kPatience) agent->processor_time_ += time - now_;
    }
  }
  now_ = time;
}

void Scheduler::advance_clock() {
  if (alarms_.empty()) return;
  const bool is_early = runnable_.size() > 1;
  if (const std::optional<Time> alarm = is_early ? long_stalls_->ring() : std::nullopt) {
    now_ = std::max(now_, *alarm);
  } else {
    const Time time = std::max(now_, alarms_.begin()->first);
    if (is_early) stalled_ += time - now_;
    pass_time_until(time);
  }
  ring_alarms();
}

void Scheduler::ring_alarms() {
  while (!alarms_.empty() && alarms_.begin()->first <= now_) {
    Agent& sleeper = agent(alarms_.begin()->second);
    set_alarm(sleeper, kNever);
    wake(sleeper);
  }
}

void Scheduler::update_clock() {
  ring_alarms();
  suspend(*clock_);
  if (alarms_.empty()) return;
  const bool alone = std::ranges::all_of(runnable_bits_, [](uint64_t bits) { return bits == 0; });
  set_enabled(*clock_, alone || long_stalls_->allows_ringing() || may_ring_early());
  const Time wait = alarms_.begin()->first - now_;
  if (!clock_->runnable() && wait <= kMaxStall) has_spent_stalls_ = true;
}

bool Scheduler::may_ring_early() const {
  const Time wait = alarms_.begin()->first - now_;
  if (wait > kMaxStall || stalled_ + wait > kMaxStall) return false;
  // Whether a thread is charged for the wait depends on whether it spins, so first find out.
  const auto may_spin = [](const Agent* agent) {
    return agent->spins_ >= kOrdinaryPatience / 2 && agent->spins_ < kSureSpin;
  };
  return !has_processor_clocks_ || std::ranges::none_of(runnable_, may_spin);
}

void Scheduler::point(Step step, SiteId site) {
  HEDDLE_ASSERT(current_ == on_stack_);
  on_stack_->next_step_ = step;
  on_stack_->next_site_ = site;
  run_others();
}

void Scheduler::leave() {
  suspend(*on_stack_);
  run_others();
  invariant_broken("a thread that left is never chosen", __FILE__, __LINE__);
}

void Scheduler::run_others() {
  for (;;) {
    Agent& next = select();
    begin_step(next);
    if (next.fiber_ == nullptr) {
      next.advance();
      continue;
    }
    if (&next == on_stack_) return;
    if (!sees_host_atomics_) {
      on_stack_->release(host_order_);
      next.acquire(host_order_);
    }
    on_stack_ = &next;
    next.fiber_->resume();
    return;
  }
}

Agent& Scheduler::select() {
  account_for_last_step();
  const std::span<Agent* const> options = candidates();
  if (options.empty()) stuck_(Cause::kAllBlocked);
  if (options.size() == 1) return *options[0];
  return chooser_ != nullptr ? chooser_->pick(options, *current_)
                             : ordinary_pick(options, *current_);
}

std::span<Agent* const> Scheduler::candidates() {
  Agent* const lone_mover = clock_ ? long_stalls_->lone_mover() : nullptr;
  if (clock_) update_clock();
  if (std::exchange(runnable_changed_, false)) {
    runnable_.clear();
    for (size_t word = 0; word < runnable_bits_.size(); ++word) {
      for (uint64_t bits = runnable_bits_[word]; bits != 0; bits &= bits - 1) {
        runnable_.push_back(agents_[64 * word + std::countr_zero(bits)]);
      }
    }
  }
  if (lone_mover != nullptr) [[unlikely]] {
    candidates_.assign(1, lone_mover->runnable() ? lone_mover : clock_.get());
    return candidates_;
  }
  if (idle_steps_ < kPatience && streak_ < kMaxStreak) return runnable_;

  candidates_.clear();
  bool any_works = false;
  for (Agent* agent : runnable_) {
    if (!agent->is_clock() &&
        (is_polling(*agent) || (agent == current_ && streak_ >= kMaxStreak))) {
      continue;
    }
    candidates_.push_back(agent);
    any_works = any_works || !agent->is_clock();
  }
  if (!any_works) return runnable_;
  has_held_back_ = has_held_back_ || candidates_.size() < runnable_.size();
  return candidates_;
}

bool Scheduler::is_polling(const Agent& agent) const {
  return idle_steps(agent) >= kPatience;
}

Agent& Scheduler::ordinary_pick(std::span<Agent* const> candidates, const Agent& last) const {
  if (last.runnable() && !last.is_clock() && streak_ < kMaxStreak &&
      idle_steps(last) < kOrdinaryPatience) {
    return agent(last.id_);
  }
  const auto after = std::ranges::upper_bound(candidates, last.id_, {}, &Agent::id);
  const size_t first = after - candidates.begin();
  Agent* clock = nullptr;
  for (size_t turn = 0; turn < candidates.size(); ++turn) {
    Agent* agent = candidates[(first + turn) % candidates.size()];
    if (agent->is_clock()) {
      clock = agent;
    } else if (idle_steps(*agent) < kOrdinaryPatience) {
      return *agent;
    }
  }
  return clock != nullptr ? *clock : *candidates[first % candidates.size()];
}

void Scheduler::account_for_last_step() {
  spend(kStepTime);
  const uint32_t polls = std::exchange(pending_polls_, 0);
  const bool changed = idle_since_ != changes_;
  if (polls != 0) {
    current_->has_polled_ = true;
    long_stalls_->count_polls(polls);
  }
  if (steps_ >= first_watched_step_) [[unlikely]] {
    watch_last_step(changed, polls);
  }
  if (!changed) return account_for_waiting(polls);
  current_->spins_ = 0;
  idle_since_ = changes_;
  idle_steps_ = idle_polls_ = 0;
}

void Scheduler::watch_last_step(bool changed, uint32_t polls) {
  if (!cycle_watch_) cycle_watch_ = std::make_unique<CycleWatch>(*this, settings_.max_polls);
  if (const std::optional<Cause> hang = cycle_watch_->end_step({changed, polls})) stuck_(*hang);
  first_watched_step_ = cycle_watch_->first_step();
  suspects_hang_ = cycle_watch_->suspects_hang();

  // Every sleep now lasts as long as the longest, so that slow loops and far deadlines come round.
  constexpr uint64_t kStepsPerLeap = 16;
  constexpr Time kLeastLeap = kSecond;
  if (!cycle_watch_->lacks_only_time() || steps_ % kStepsPerLeap != 0 || now_ > kLastLeap) return;
  const auto beyond = alarms_.lower_bound({now_ + CycleWatch::kHorizon + 1, AgentId{}});
  const Time latest = beyond == alarms_.begin() ? 0 : std::prev(beyond)->first;
  pass_time_until(std::max(now_ + kLeastLeap, latest));
}

void Scheduler::account_for_waiting(uint32_t polls) {
  // A step that says it polls is a surer sign than one that merely changes nothing.
  const uint64_t weight = polls == 0 ? 1 : kOrdinaryPatience / 2;
  current_->idle_steps_ = idle_steps(*current_) + weight;
  current_->idle_since_ = changes_;
  current_->spins_ = current_->runnable() ? current_->spins_ + weight : 0;
  idle_steps_ += weight;
  idle_polls_ += polls;
  if (idle_steps_ < kPatience) return;

  const bool spins = sees_host_atomics_ && idle_polls_ == 0 &&
                     (idle_steps_ >= kUnmarkedFactor * settings_.max_polls || surely_spins());
  if (spins || idle_polls_ >= settings_.max_polls) stuck_(Cause::kEndlessPolling);

  const auto waits = [&](const Agent* agent) { return agent->is_clock() || is_polling(*agent); };
  if (!std::ranges::all_of(runnable_, waits)) return;
  // Steps that do not say that they poll may be work, and the first of them count for nothing.
  const uint64_t grace = sees_host_atomics_ ? 10'000 : 1'000'000;
  hasten_time(polls != 0 ? idle_polls_ : idle_steps_ - std::min(idle_steps_, grace));
}

// Code without probes may count where the proof does not look, so even this waits for many steps.
bool Scheduler::surely_spins() {
  if (idle_steps_ < settings_.max_polls / kUnmarkedFactor || !alarms_.empty()) return false;
  return current_ == on_stack_ && state<SpinProof>().add_step(*current_, changes_, runnable_);
}

// When all only wait, time passes ever faster: a second in 14,000 polls, an hour in 850,000.
void Scheduler::hasten_time(uint64_t polls) {
  constexpr Time kLeapPerPoll = 10;
  constexpr Time kLongestLeap = 100'000'000;
  const Time leap = std::min(kLeapPerPoll * polls, kLongestLeap);
  const Time next_alarm = alarms_.empty() ? kNever : alarms_.begin()->first;
  pass_time_until(std::min(now_ + leap, next_alarm));
}

void Scheduler::note_lock_cycle() {
  constexpr uint64_t kStepsToSettle = 10'000;
  deadlock_after_ = std::min(deadlock_after_, steps_ + kStepsToSettle);
}

void Scheduler::begin_step(Agent& agent) {
  HEDDLE_ASSERT(agent.runnable());
  streak_ = &agent == current_ ? streak_ + 1 : 0;
  current_ = &agent;
  ++agent.steps_taken_;
  if (++steps_ > settings_.max_steps) stuck_(Cause::kTooManySteps);
  if (steps_ > deadlock_after_) stuck_(Cause::kLockCycle);
  if (pulse_ != nullptr) *pulse_ = *pulse_ + 1;
  trace_hash_ = mix(trace_hash_, fingerprint(agent.next_step_.action) << 16 | index_of(agent.id_));
  if (steps_ >= first_watched_step_ && cycle_watch_) [[unlikely]] {
    cycle_watch_->begin_step(agent);
  }
  if (sites_.detailed()) remember(agent);
  if (watched_) chooser_->on_step(agent);
}

uint32_t Scheduler::choose(Choice choice, uint32_t options, Address subject) {
  if (options < 2) return 0;
  const uint32_t option = chooser_ != nullptr ? chooser_->choose(choice, options, subject) : 0;
  HEDDLE_ASSERT(option < options);
  if (option != 0 || series_of(choice) == 0) {
    trace_hash_ = mix(trace_hash_, uint64_t{option} << 8 | static_cast<uint8_t>(choice));
  }
  return option;
}

void Scheduler::remember(const Agent& agent) {
  if (timeline::is_on()) timeline::on_step(agent);
  if (past_count_ > 0) {
    PastStep& last = past_[(past_count_ - 1) % past_.size()];
    if (last.agent == &agent && last.action == agent.next_step_.action &&
        last.site == agent.next_site_) {
      ++last.repeats;
      return;
    }
  }
  past_[past_count_++ % past_.size()] = {&agent, agent.next_step_.action, agent.next_site_, 1};
}

std::vector<Party> Scheduler::recent_steps() const {
  std::vector<Party> steps;
  for (uint64_t index = past_count_ - std::min(past_count_, past_.size()); index < past_count_;
       ++index) {
    const PastStep& step = past_[index % past_.size()];
    std::string what(step.action);
    if (step.repeats > 1) what += fmt::format(" ({} times)", step.repeats);
    steps.push_back(party(*step.agent, Role::kContext, std::move(what), step.site));
  }
  return steps;
}

}  // namespace heddle::sim
