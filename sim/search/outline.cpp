#include "sim/search/outline.hpp"

#include <algorithm>

#include "sim/core/world.hpp"
#include "sim/search/recorder.hpp"

namespace heddle::sim {
namespace {

// Whether an answer other than 0 is a rare event, which a reader would rather do without.
bool is_fault(Choice choice) {
  return choice == Choice::kSpuriousWakeUp || choice == Choice::kFailAllocation ||
         choice == Choice::kStaleLoad || choice == Choice::kWeakFailure ||
         choice == Choice::kLongStall;
}

}  // namespace

void OutlinePlayer::improvise(uint64_t seed, uint64_t preemptions, uint64_t picks) {
  random_.emplace(seed);
  while (preemptions-- > 0) preempt_at_.push_back(random_->below(picks));
}

Agent& OutlinePlayer::pick(std::span<Agent* const> candidates, const Agent& last) {
  for (; next_turn_ < outline_.turns.size(); ++next_turn_) {
    const Outline::Turn& turn = outline_.turns[next_turn_];
    const auto found = std::ranges::find(candidates, turn.agent, &Agent::id);
    if (found != candidates.end() && (*found)->steps_taken() < turn.until) return **found;
  }
  Agent& ordinary = scheduler().ordinary_pick(candidates, last);
  if (!random_) return ordinary;
  const bool preempts = std::ranges::find(preempt_at_, picks_++) != preempt_at_.end();
  Agent& other = *candidates[random_->below(candidates.size())];
  if (preempts) return &other != &ordinary ? other : *candidates[candidates[0] == &other ? 1 : 0];
  return is_preemption(other, ordinary, last) ? ordinary : other;
}

uint32_t OutlinePlayer::choose(Choice choice, uint32_t options, Address subject) {
  const auto found = outline_.answers.find(questions_.next(choice, subject));
  return found != outline_.answers.end() && found->second < options ? found->second : 0;
}

Agent& OutlineRecorder::pick(std::span<Agent* const> candidates, const Agent& last) {
  Agent& agent = chooser_->pick(candidates, last);
  if (outline.turns.empty() || outline.turns.back().agent != agent.id()) {
    outline.turns.push_back({agent.id(), 0});
  }
  outline.turns.back().until = agent.steps_taken() + 1;
  ++picks;
  return agent;
}

uint32_t OutlineRecorder::choose(Choice choice, uint32_t options, Address subject) {
  const Outline::Question question = questions_.next(choice, subject);
  const uint32_t option = chooser_->choose(choice, options, subject);
  if (option == 0) return 0;
  outline.answers[question] = option;
  faults += is_fault(choice) ? 1 : 0;
  return option;
}

}  // namespace heddle::sim
