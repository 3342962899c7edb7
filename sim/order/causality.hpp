// Which atomic accesses precede an agent's next one in every interleaving that gives the same
// values as this one. That is happens-before, and also the order of any two accesses to a variable
// of which one writes, whatever their memory orders.
//
// It may overstate that order, which costs the search an execution that it could have spared.
#pragma once

#include <vector>

#include "sim/order/agent_clock.hpp"

namespace heddle::sim::order {

class Causality {
 public:
  // What precedes the next read of a variable, and the next write.
  struct Variable {
    VectorClock written;
    VectorClock accessed;
  };

  // Takes in what locks and the like have brought the agent since its last atomic access. The
  // result is valid until the next call.
  const VectorClock& catch_up(const AgentClock& agent) {
    const Epoch now = agent.epoch();
    if (index_of(now.agent) >= agents_.size()) agents_.resize(index_of(now.agent) + 1);
    Past& own = agents_[index_of(now.agent)];
    // An atomic access takes one tick, so any further tick was a release of another kind.
    if (now.tick > own.last_tick + 1) own.at_release = own.clock;
    for (size_t index = 0; index < agents_.size(); ++index) {
      const Past& other = agents_[index];
      const auto id = static_cast<AgentId>(index);
      const uint32_t tick = agent.clock().at(id);
      if (other.last_tick == 0 || id == now.agent || tick <= own.clock.at(id)) continue;
      own.clock.join(other.last_tick <= tick ? other.clock : other.at_release);
    }
    own.clock.join(agent.clock());
    return own.clock;
  }

  // The agent has caught up, and accesses the variable at `now`.
  void add(Epoch now, Variable& variable, bool writes) {
    Past& own = agents_[index_of(now.agent)];
    own.last_tick = now.tick;
    if (writes) {
      own.clock.join(variable.accessed);
      variable.accessed = variable.written = own.clock;
    } else {
      own.clock.join(variable.written);
      variable.accessed.join(own.clock);
    }
  }

 private:
  struct Past {
    VectorClock clock;
    VectorClock at_release;  // As `clock` stood at its last unlock or the like.
    uint32_t last_tick = 0;  // Of its last atomic access.
  };

  std::vector<Past> agents_;
};

}  // namespace heddle::sim::order
