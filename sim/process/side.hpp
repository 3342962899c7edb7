// The line between the simulator's code and the program's, which share one process and C library.
#pragma once

#include <utility>

namespace heddle::sim {

namespace detail {
// The kernel reads this byte too; see system_call_trap.hpp.
inline bool on_program_side = false;
// Called whenever the program takes over from the simulator. See stacks.hpp.
inline void (*on_leaving)() = nullptr;
}  // namespace detail

// Whether the simulator's own code is running. It uses the same C library as the program, and what
// it calls there must not be simulated. Fibers switch only while this holds.
inline bool inside_simulator() {
  return !detail::on_program_side;
}

template <bool kInside>
class SideScope {
 public:
  SideScope() : outer_(std::exchange(detail::on_program_side, !kInside)) {
    if (!kInside) announce_leaving();
    barrier();
  }
  SideScope(const SideScope&) = delete;
  SideScope& operator=(const SideScope&) = delete;
  ~SideScope() {
    barrier();
    detail::on_program_side = outer_;
    if (kInside && outer_) announce_leaving();
  }

 private:
  // The compiler believes that malloc and memcpy read no globals, and would move the flag past
  // them.
  static void barrier() { asm volatile("" ::: "memory"); }

  static void announce_leaving() {
    if (detail::on_leaving != nullptr) [[unlikely]]
      detail::on_leaving();
  }

  bool outer_;
};

// Every exported function opens one first.
using SimulatorScope = SideScope<true>;
// Around a call back into the program.
using ProgramScope = SideScope<false>;

}  // namespace heddle::sim
