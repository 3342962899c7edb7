// The world owns all the state of one simulated machine: settings, the scheduler, and each model's.
//
// A model keeps its state in a struct of its own, and never in a global:
//
//   struct Locks { AddressTable<Mutex> mutexes; };
//   Locks& locks() { return state<Locks>(); }
//
// A world builds one of each such struct when it is made, and destroys them when it goes. So the
// constructor of one must be cheap, and neither it nor the destructor may use other state. At most
// one world exists at a time. A worker makes one and restores it by copying memory; tests make
// many.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <utility>

#include "sim/core/findings.hpp"
#include "sim/core/scheduler.hpp"
#include "sim/core/sites.hpp"
#include "sim/process/side.hpp"
#include "sim/protocol/settings.hpp"

namespace heddle::sim {

class World {
 public:
  // `stuck` reports why the execution cannot go on. `end` abandons it, and gives control back to
  // whoever began it. Neither returns.
  World(std::function<void(Cause)> stuck, std::function<void()> end);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  static World& current() { return *current_; }

  template <typename State>
  State& state() {
    return *static_cast<State*>(states_[kSlotOf<State>]);
  }

  const std::function<void()> end;
  Settings settings;
  Sites sites;
  Scheduler scheduler;

 private:
  static constexpr size_t kMaxStates = 128;

  struct StateType {
    void* (*make)();
    void (*destroy)(void*);
  };
  static size_t add_state_type(StateType type);

  // Each type that `state` is used with gets its slot when the library is loaded.
  template <typename State>
  static inline const size_t kSlotOf = add_state_type(
      {[]() -> void* { return new State(); }, [](void* old) { delete static_cast<State*>(old); }});

  static inline World* current_ = nullptr;
  static inline constinit std::array<StateType, kMaxStates> state_types_{};
  static inline size_t state_type_count_ = 0;

  std::array<void*, kMaxStates> states_{};
};

inline World& world() {
  return World::current();
}

template <typename State>
State& state() {
  return world().state<State>();
}

inline const Settings& settings() {
  return world().settings;
}

inline Sites& sites() {
  return world().sites;
}

inline Scheduler& scheduler() {
  return world().scheduler;
}

}  // namespace heddle::sim
