// A picker is a randomised way to choose the next agent. A Sampler makes a strategy of one.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/core/choice.hpp"

namespace heddle::sim {

class Picker {
 public:
  virtual ~Picker() = default;

  virtual bool needs_first_execution() const { return false; }
  // If it `learns`, the picker should estimate the program's length and objects from this
  // execution.
  virtual void begin(bool /*learns*/, Random& /*random*/) {}
  virtual Agent& pick(std::span<Agent* const> candidates, const Agent& last, Random& random) = 0;
  virtual void end(uint64_t /*picks*/) {}

  // Whether it wants `on_step`. Asked after `begin`.
  virtual bool watches() const { return false; }
  virtual void on_step(const Agent& /*agent*/) {}
};

// One file each. `auto` mixes them all.
std::unique_ptr<Picker> make_random_picker();
std::unique_ptr<Picker> make_pct_picker();
std::unique_ptr<Picker> make_pos_picker();
std::unique_ptr<Picker> make_urw_picker();
std::unique_ptr<Picker> make_cohort_picker();
std::unique_ptr<Picker> make_turn_picker();

// A picker with priorities must let others move once an agent has idled for this many steps.
inline constexpr uint64_t kPollingSteps = 32;

// Whether the order of two steps can matter.
inline bool conflict(const Step& first, const Step& second) {
  if (first.object == Step::kPrivate || second.object == Step::kPrivate) return false;
  return first.object == 0 || second.object == 0 ||
         (first.object == second.object && (first.changes_object || second.changes_object));
}

// What `table` holds for an agent, growing it as needed.
template <typename T>
T& entry_for(std::vector<T>& table, AgentId agent) {
  if (index_of(agent) >= table.size()) table.resize(index_of(agent) + 1);
  return table[index_of(agent)];
}

}  // namespace heddle::sim
