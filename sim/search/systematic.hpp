// What dfs and dpor share: the bounds that keep their tree finite, and the account of those bounds.
//
// A search is exhaustive only if no bound cut a branch. If one did, and a wider bound could help,
// the search starts again with wider ones, for a limited number of executions.
#pragma once

#include <map>
#include <set>

#include "sim/search/idle_loops.hpp"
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
  void on_cut(std::string_view what) final { left_out_.emplace(what); }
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
  bool widen_bounds();
  // `noun` is for the report: "failed allocation".
  uint32_t choose_fault(Choice choice, const char* noun);
  // For a fault after which a program usually just tries again.
  uint32_t choose_retry(Choice choice, const char* noun);

  bool started_ = false;
  bool complete_ = true;
  uint64_t executions_ = 0;
  uint64_t last_execution_ = UINT64_MAX;  // Set when the bounds are first widened.
  size_t widenings_ = 0;
  // Each completes "It left out ...". The first set is what wider bounds might not leave out.
  std::set<std::string, std::less<>> beyond_bounds_;
  std::set<std::string, std::less<>> left_out_;
  std::set<std::string, std::less<>> beyond_last_bounds_;  // Those of the last whole search.
  bool loop_was_cut_ = false;

  RacyPlaces racy_;
  IdleLoops idle_loops_;
  std::map<Choice, uint32_t> faults_;  // How many of each kind this execution has had.
  std::vector<Agent*> eligible_;
};

}  // namespace heddle::sim
