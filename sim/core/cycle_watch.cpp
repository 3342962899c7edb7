#include "sim/core/cycle_watch.hpp"

#include <algorithm>
#include <utility>

#include "sim/core/scheduler.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kStepsPerReview = 1 << 13;
constexpr uint64_t kStepsOfPause = 1 << 18;
// One round of a ticker's loop has at most this many steps. A loop that waits less often works.
constexpr uint64_t kLongestRound = 128;
// Fewer steps than this say too little about a loop.
constexpr uint64_t kStepsToTell = 2 * kLongestRound;
// Before a verdict, each loop has taken this fraction of --max-polls in steps of its own. So a slow
// job is not judged by the steps of a quick ticker beside it.
constexpr uint64_t kOwnShare = 400;
constexpr uint64_t kStepsToSuspect = 20'000;
constexpr size_t kMostFlags = 64;

}  // namespace

void CycleWatch::begin_step(const Agent& agent) {
  mover_ = &agent;
  step_ = agent.next_step();
  // A private step can come anywhere in a computation, so its place says nothing.
  const Address place = step_.object == Step::kPrivate ? 0 : agent.place();
  if (known_steps_.insert({agent.id(), place, step_.action}).second || steps_ == 0) restart();
  if (agent.is_clock() && scheduler_.runnable_count() == 1) ++rests_;
}

std::optional<Cause> CycleWatch::end_step(Effect effect) {
  if (mover_ == nullptr) return std::nullopt;
  count(effect);
  mover_ = nullptr;
  if (++until_review_ < kStepsPerReview) return std::nullopt;
  until_review_ = 0;
  return review();
}

void CycleWatch::restart() {
  began_ = scheduler_.now();
  steps_ = rests_ = 0;
  loops_.clear();
  flags_.clear();
  suspects_hang_ = lacks_only_time_ = false;
}

void CycleWatch::pause() {
  restart();
  restarts_in_a_row_ = 0;
  first_step_ = scheduler_.steps() + kStepsOfPause;
}

void CycleWatch::count(Effect effect) {
  const uint64_t weight = std::max(effect.polls, 1U);
  steps_ += weight;
  if (mover_->is_clock()) return;
  const size_t index = index_of(mover_->id());
  if (index >= loops_.size()) loops_.resize(index + 1);
  Loop& loop = loops_[index];
  loop.steps += weight;
  loop.last_step = steps_;
  loop.polls += effect.polls;
  loop.sleeps += !mover_->runnable() && mover_->alarm() != kNever ? 1 : 0;
  loop.changes += effect.changed ? 1 : 0;
  if (step_.object == Step::kPrivate) return;
  ++loop.shared_steps;
  // A step lasts until the thread's next one, so the poll of a sleep falls to the step before it.
  const bool goes_to_wait = mover_->is_thread() && mover_->next_step().object == Step::kPrivate;
  loop.vain_checks += effect.polls > (goes_to_wait ? 1U : 0U) ? effect.polls : 0;
  count_flag(effect.changed);
}

void CycleWatch::count_flag(bool changed) {
  bool is_known = false;
  for (Flag& flag : flags_) {
    if (flag.address != step_.object) continue;
    if (step_.changes_object) {
      flag.has_changed = flag.has_changed || changed;
    } else if (flag.reader == mover_->id()) {
      ++flag.loads;
      is_known = true;
    }
  }
  if (!is_known && !step_.changes_object && flags_.size() < kMostFlags) {
    flags_.push_back({mover_->id(), step_.object, 1});
  }
}

const CycleWatch::Loop& CycleWatch::loop_of(const Agent& agent) const {
  static constexpr Loop kNoSteps;
  return index_of(agent.id()) < loops_.size() ? loops_[index_of(agent.id())] : kNoSteps;
}

bool CycleWatch::repeats(const Agent& agent) const {
  return !agent.finished() && loop_of(agent).last_step > steps_ / 2;
}

// A thread or stream that a sleeper wakes in each round has the sleeper's pace.
bool CycleWatch::sleeps(const Loop& loop) const {
  return loop.steps <= kLongestRound * (loop.sleeps + rests_);
}

bool CycleWatch::checks_for_signal(const Agent& agent) const {
  const Loop& loop = loop_of(agent);
  const auto in_each_round = [&](uint64_t count) { return kLongestRound * count >= loop.steps; };
  // A loop that takes a lock and changes nothing can only be looking at what the lock guards.
  if (loop.changes == 0 && in_each_round(loop.shared_steps)) return true;
  if (in_each_round(loop.vain_checks)) return true;
  return std::ranges::any_of(flags_, [&](const Flag& flag) {
    return flag.reader == agent.id() && !flag.has_changed && in_each_round(flag.loads);
  });
}

std::vector<bool> CycleWatch::awaited_by_main() const {
  const std::span<Agent* const> agents = scheduler_.agents();
  // Once the main thread has left, the process waits for all the others.
  std::vector<bool> awaited(agents.size(), agents[0]->finished());
  for (std::vector<AgentId> pending = {agents[0]->id()}; !pending.empty();) {
    Agent& agent = scheduler_.agent(pending.back());
    pending.pop_back();
    if (awaited[index_of(agent.id())]) continue;
    awaited[index_of(agent.id())] = true;
    if (repeats(agent)) continue;
    if (const std::optional<Party> wait = agent.waiting_for()) {
      pending.insert(pending.end(), wait->awaited.begin(), wait->awaited.end());
    }
  }
  return awaited;
}

// Whether it is blocked with no deadline, and for none of the loops in particular.
bool CycleWatch::is_forsaken(Agent& agent) const {
  if (!agent.is_thread() || agent.runnable() || agent.alarm() != kNever || repeats(agent)) {
    return false;
  }
  const std::optional<Party> wait = agent.waiting_for();
  return wait && std::ranges::none_of(wait->awaited,
                                      [&](AgentId id) { return repeats(scheduler_.agent(id)); });
}

// The table at the top of the header. Nothing for a loop that is a job.
std::optional<CycleWatch::Patience> CycleWatch::patience_with(const Agent& agent, bool is_awaited,
                                                              bool any_forsaken) const {
  constexpr Patience kTicker = {1, 10};
  constexpr Patience kSleeper = {5, 30};
  constexpr Patience kYielder = {20, 20};
  constexpr Patience kSpinner = {50, 50};
  const Loop& loop = loop_of(agent);
  const bool checks = checks_for_signal(agent);
  if (sleeps(loop)) {
    if (!is_awaited) return checks ? kTicker : kSleeper;
    // A plain flag under a lock cannot be seen, but may well be the blocked thread's to set.
    const bool may_check = any_forsaken && loop.shared_steps > 0;
    return checks || may_check ? std::optional(kSleeper) : std::nullopt;
  }
  if (!checks) return std::nullopt;
  const bool may_be_job = is_awaited && loop.changes > 0;
  if (loop.steps <= kLongestRound * loop.polls) return may_be_job ? kSpinner : kYielder;
  return may_be_job ? std::nullopt : std::optional(kSpinner);
}

std::optional<Cause> CycleWatch::review() {
  if (steps_ < kStepsPerReview) {
    if (++restarts_in_a_row_ > 2) pause();
    return std::nullopt;
  }
  restarts_in_a_row_ = 0;

  const std::span<Agent* const> agents = scheduler_.agents();
  const std::vector<bool> awaited = awaited_by_main();
  const bool any_forsaken =
      std::ranges::any_of(agents, [&](Agent* agent) { return is_forsaken(*agent); });
  Patience patience = {1, 10};
  bool all_sleep = true;
  bool any_changes = false;
  bool all_have_repeated = true;
  bool main_has_deadline = false;  // Then the repetition is only filling time.
  for (const Agent* agent : agents) {
    if (agent->is_clock() || agent->finished()) continue;
    const Loop& loop = loop_of(*agent);
    const bool is_awaited = awaited[index_of(agent->id())];
    if (!repeats(*agent) && !agent->runnable()) {
      if (agent->alarm() == kNever) continue;
      main_has_deadline = main_has_deadline || is_awaited;
      const bool is_far = agent->alarm() > scheduler_.now() + kHorizon && steps_ >= max_polls_;
      all_have_repeated = all_have_repeated && is_far;
      continue;
    }
    any_changes = any_changes || loop.changes > 0;
    all_have_repeated =
        all_have_repeated && loop.steps >= std::max(kStepsToTell, max_polls_ / kOwnShare);
    if (loop.steps < kStepsToTell) continue;
    const std::optional<Patience> own = patience_with(*agent, is_awaited, any_forsaken);
    if (!own) {
      pause();
      return std::nullopt;
    }
    if (own->steps > patience.steps) patience = *own;
    all_sleep = all_sleep && sleeps(loop);
  }
  // Where nothing changes at all, the scheduler counts the polls and finds the livelock.
  if (!any_changes && all_have_repeated && !(any_forsaken && all_sleep)) {
    pause();
    return std::nullopt;
  }

  steps_needed_ = patience.steps * (max_polls_ / 10);
  suspects_hang_ = steps_ >= kStepsToSuspect && all_sleep;
  lacks_only_time_ =
      !main_has_deadline && steps_ >= patience.steps_before_haste * (max_polls_ / 10);
  if (main_has_deadline || !all_have_repeated || steps_ < steps_needed_ ||
      scheduler_.now() - began_ < kLeastTime) {
    return std::nullopt;
  }
  if (!any_changes) return Cause::kEndlessPolling;
  return any_forsaken ? Cause::kBlockedBesideCycle : Cause::kPollingBesideCycle;
}

}  // namespace heddle::sim
