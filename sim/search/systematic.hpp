// What dfs and dpor share: the limits that keep their tree finite, and the account of those limits.
#pragma once

#include <set>

#include "sim/search/racy_places.hpp"
#include "sim/search/strategy.hpp"

namespace heddle::sim {

class Systematic : public Strategy {
 public:
  bool begin(uint64_t index, uint64_t seed) final;
  bool end() override { return true; }
  Conclusion conclusion() const override;

  uint32_t choose(Choice choice, uint32_t options, Address subject) final;
  void on_race(Address place) final { racy_.add(place); }
  bool watches() const final { return true; }
  void on_step(const Agent& agent) override;

 protected:
  // Past this many choices an execution goes on in the ordinary way, and nothing is exhaustive.
  static constexpr size_t kMaxDepth = 200'000;

  // Forgets the tree.
  virtual void restart() = 0;
  // Moves to the next execution, if there is one.
  virtual bool backtrack() = 0;
  // Goes back to the root, for the execution that is about to begin.
  virtual void rewind() = 0;
  // Returns one of several options. Later executions try the others.
  virtual uint32_t branch(uint32_t options) = 0;

  // The candidates worth trying, with the ordinary one first if it is among them. An agent that
  // spins waits until something changes.
  std::span<Agent* const> eligible(std::span<Agent* const> candidates, const Agent& last);
  // The tree was too deep, or the program did not follow it.
  void give_up() { complete_ = false; }

 private:
  // All that is the same each time round a loop that only waits.
  struct IdleStep {
    Address object;
    std::string_view action;
    uint64_t locals;

    bool operator==(const IdleStep&) const = default;
  };

  static IdleStep idle_step_of(const Agent& agent);
  bool spins(const Agent& agent) const;

  bool started_ = false;
  bool complete_ = true;
  bool assumes_fairness_ = false;
  std::set<std::string> assumptions_;
  RacyPlaces racy_;
  std::set<Choice> faults_;                        // The kinds injected in this execution.
  std::vector<std::vector<IdleStep>> idle_steps_;  // For each agent, since anything changed.
  std::vector<Agent*> eligible_;
};

}  // namespace heddle::sim
