#include "sim/core/world.hpp"

#include "sim/base/assert.hpp"
#include "sim/core/hang_explainer.hpp"

namespace heddle::sim {

World::World(std::function<void(Cause)> stuck, std::function<void()> end)
    : end(std::move(end)), scheduler(settings, sites, [stuck = std::move(stuck)](Cause cause) {
        explain_hang(cause);
        stuck(cause);
      }) {
  HEDDLE_ASSERT(current_ == nullptr);
  for (size_t slot = 0; slot < state_type_count_; ++slot) states_[slot] = state_types_[slot].make();
  current_ = this;
}

World::~World() {
  current_ = nullptr;
  for (size_t slot = state_type_count_; slot-- > 0;) state_types_[slot].destroy(states_[slot]);
}

size_t World::add_state_type(StateType type) {
  HEDDLE_ASSERT(current_ == nullptr && state_type_count_ < kMaxStates);
  state_types_[state_type_count_] = type;
  return state_type_count_++;
}

}  // namespace heddle::sim
