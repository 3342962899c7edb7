// The simulator's state for one of the program's synchronisation objects, found by its address.
//
// Most such objects are made by filling them with zeros and are never destroyed. So the first use
// marks a word of the object, and an object without the mark is a new one.
#pragma once

#include "sim/base/address_table.hpp"
#include "sim/core/agent.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::host {

inline Step step_on(std::string_view action, const void* object,
                    Step::Role role = Step::Role::kPlain) {
  return {action, reinterpret_cast<Address>(object), true, role};
}

// Counts as a use of the object: it must be alive, and whoever built it must be ordered before.
template <typename State>
State& state_of(const volatile void* object, volatile void* mark_word) {
  static constinit AddressTable<State> states;
  constexpr uint32_t kMark = 0x4ed'd1e;
  use_object(object);
  State& state = states[reinterpret_cast<Address>(object)];
  auto& mark = *static_cast<volatile uint32_t*>(mark_word);
  if (mark != kMark && !state.has_waiters()) state = State();
  mark = kMark;
  return state;
}

}  // namespace heddle::sim::host
