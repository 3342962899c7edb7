// A description of a schedule that survives edits, for the shrinker.
//
// A script is brittle: remove one choice, and all later ones mean something else. An outline says
// "this agent moves until it has taken so many steps". Dropping a turn puts its steps off until
// that agent's next turn, and stretching one brings them forward.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/core/choice.hpp"

namespace heddle::sim {

struct Outline {
  struct Turn {
    AgentId agent;
    uint64_t until;  // The number of steps that the agent has taken when its turn ends.
  };
  // A choice other than that of an agent: its kind, and how many of that kind came before it. For
  // Choice::kRacyAccess the number is the place in the code.
  using Question = std::pair<Choice, uint64_t>;

  std::vector<Turn> turns;
  std::map<Question, uint32_t> answers;  // Those that are not 0.
};

// Names the questions of one execution, in the order in which they are asked.
class QuestionCounter {
 public:
  Outline::Question next(Choice choice, Address subject) {
    return {choice,
            choice == Choice::kRacyAccess ? subject : asked_[static_cast<size_t>(choice)]++};
  }

 private:
  std::array<uint64_t, static_cast<size_t>(Choice::kCount)> asked_{};
};

// Follows an outline as far as the program lets it, and then makes the ordinary choices.
class OutlinePlayer final : public Chooser {
 public:
  explicit OutlinePlayer(Outline outline) : outline_(std::move(outline)) {}

  // Past the outline's end, it is to preempt that many times among the next `picks` picks, and to
  // pick at random wherever that is no preemption.
  void improvise(uint64_t seed, uint64_t preemptions, uint64_t picks);

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override;
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;

 private:
  Outline outline_;
  size_t next_turn_ = 0;
  QuestionCounter questions_;
  std::optional<Random> random_;
  std::vector<uint64_t> preempt_at_;
  uint64_t picks_ = 0;
};

// Writes down the outline of what another chooser does.
class OutlineRecorder final : public Chooser {
 public:
  explicit OutlineRecorder(std::unique_ptr<Chooser> chooser) : chooser_(std::move(chooser)) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override;
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;

  Outline outline;
  uint64_t picks = 0;
  uint64_t faults = 0;  // Spurious wake-ups, failed allocations, stale loads and the like.

 private:
  std::unique_ptr<Chooser> chooser_;
  QuestionCounter questions_;
};

}  // namespace heddle::sim
