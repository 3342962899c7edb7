// `pos`: partial order sampling (Yuan, Yang and Gu, 2018).
//
// Every pending step has a random priority and the highest is taken. Those that conflict with it
// then draw again, so that losing once is no handicap where the order matters. A polling agent
// draws anew at each step as any other does, which is fairness enough.
#include "sim/search/sampler.hpp"

namespace heddle::sim {
namespace {

class PosPicker final : public Picker {
 public:
  void begin(bool /*learns*/, Random& /*random*/) override { pending_.clear(); }

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/, Random& random) override {
    Agent* best = nullptr;
    uint64_t highest = 0;
    for (Agent* agent : candidates) {
      Pending& pending = entry_for(pending_, agent->id());
      if (pending.priority == 0 || pending.step != agent->steps_taken()) {
        pending = {agent->steps_taken(), random.next() | 1};
      }
      if (pending.priority > highest) {
        highest = pending.priority;
        best = agent;
      }
    }
    for (const Agent* agent : candidates) {
      if (conflict(agent->next_step(), best->next_step())) pending_[index_of(agent->id())] = {};
    }
    return *best;
  }

 private:
  struct Pending {
    uint64_t step = 0;
    uint64_t priority = 0;  // 0: to be drawn.
  };

  std::vector<Pending> pending_;
};

}  // namespace

std::unique_ptr<Picker> make_pos_picker() {
  return std::make_unique<PosPicker>();
}

std::unique_ptr<Strategy> make_pos_strategy(const Job& job) {
  return std::make_unique<Sampler>(make_pos_picker(), job.settings);
}

}  // namespace heddle::sim
