// The one simulated world of this process, and the line between it and the program.
#pragma once

#include <utility>

#include "sim/base/settings.hpp"
#include "sim/core/findings.hpp"
#include "sim/core/scheduler.hpp"
#include "sim/core/sites.hpp"

namespace heddle::sim {

struct World {
  explicit World(std::function<void(Kind)> stuck) : scheduler(settings, sites, std::move(stuck)) {}

  Settings settings;
  Sites sites;
  Scheduler scheduler;
};

namespace detail {
inline World* world = nullptr;
inline bool inside = true;
}  // namespace detail

inline void install(World& world) {
  detail::world = &world;
}

inline const Settings& settings() {
  return detail::world->settings;
}

inline Sites& sites() {
  return detail::world->sites;
}

inline Scheduler& scheduler() {
  return detail::world->scheduler;
}

// Whether the simulator's own code is running. It uses the same C library as the program, and what
// it calls there must not be simulated. Fibers switch only while this holds.
inline bool inside_simulator() {
  return detail::inside;
}

template <bool kInside>
class SideScope {
 public:
  SideScope() : outer_(std::exchange(detail::inside, kInside)) { barrier(); }
  SideScope(const SideScope&) = delete;
  SideScope& operator=(const SideScope&) = delete;
  ~SideScope() {
    barrier();
    detail::inside = outer_;
  }

 private:
  // The compiler believes that malloc and memcpy read no globals, and would move the flag past
  // them.
  static void barrier() { asm volatile("" ::: "memory"); }

  bool outer_;
};

// Every exported function opens one first.
using SimulatorScope = SideScope<true>;
// Around a call back into the program.
using ProgramScope = SideScope<false>;

}  // namespace heddle::sim
