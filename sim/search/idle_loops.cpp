#include "sim/search/idle_loops.hpp"

#include <algorithm>

#include "sim/core/world.hpp"
#include "sim/process/program_state.hpp"
#include "sim/search/pickers.hpp"

namespace heddle::sim {
namespace {

constexpr size_t kLongestRound = 32;  // In steps.

}  // namespace

void IdleLoops::begin(uint32_t rounds) {
  rounds_ = rounds;
  last_.reset();
  for (History& history : histories_) {
    history.steps.clear();
    history.whole_state = history.retried_from = std::nullopt;
  }
}

IdleLoops::IdleStep IdleLoops::next_step_of(const Agent& agent) const {
  return {agent.next_step().object, agent.next_step().action, agent.private_state(),
          histories_[index_of(agent.id())].whole_state};
}

void IdleLoops::look_at_running_thread() {
  if (!last_) return;
  const Agent& agent = scheduler().agent(*std::exchange(last_, std::nullopt));
  History& history = histories_[index_of(agent.id())];
  history.whole_state.reset();
  if (scheduler().idle_steps(agent) == 0) return history.retried_from.reset();
  if (&agent != &scheduler().running_thread()) return;
  const IdleStep next = next_step_of(agent);
  if (std::ranges::any_of(history.steps,
                          [&](const IdleStep& step) { return step.looks_like(next); })) {
    history.whole_state = hash_program_state();
  }
}

void IdleLoops::on_step(const Agent& agent) {
  std::vector<IdleStep>& steps = entry_for(histories_, agent.id()).steps;
  if (scheduler().idle_steps(agent) == 0 || steps.size() == kLongestRound * rounds_) steps.clear();
  steps.push_back(next_step_of(agent));
  last_ = agent.id();
}

IdleLoops::Spin IdleLoops::spin_of(const Agent& agent) const {
  if (scheduler().idle_steps(agent) == 0 || index_of(agent.id()) >= histories_.size()) {
    return Spin::kNo;
  }
  const Step& declared = agent.next_step();
  // Without probes, taking a lock again may well be work.
  if (!scheduler().sees_host_atomics() && declared.role != Step::Role::kPlain) return Spin::kNo;
  if (declared.action == Step::kAfterUnlocking) return Spin::kNo;
  const IdleStep next = next_step_of(agent);
  uint32_t rounds = 0;
  for (const IdleStep& step : histories_[index_of(agent.id())].steps) {
    if (!step.looks_like(next)) continue;
    if (next.whole_state && step.whole_state == next.whole_state) return Spin::kCertainly;
    ++rounds;
  }
  return rounds >= rounds_ ? Spin::kProbably : Spin::kNo;
}

bool IdleLoops::repeats_spurious_event() {
  const std::optional<uint64_t> before =
      entry_for(histories_, scheduler().current().id()).retried_from;
  return before && before == hash_program_state();
}

void IdleLoops::note_spurious_event() {
  entry_for(histories_, scheduler().current().id()).retried_from = hash_program_state();
}

}  // namespace heddle::sim
