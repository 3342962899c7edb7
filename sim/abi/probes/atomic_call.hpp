// How a probe hands an atomic operation to the simulator, which chooses the value that it reads.
//
// Programs keep the probes that they were linked with, so this layout must not change.
#pragma once

#include "sim/abi/probes/hooks.hpp"

namespace heddle::probes {

using Wide = unsigned __int128;

// Of a compare-and-swap. clang's probe does not tell.
enum class Strength : unsigned char { kStrong, kWeak, kUnknown };

struct AtomicCall {
  const volatile void* address = nullptr;
  size_t size = 0;
  AtomicEffect effect = AtomicEffect::kLoad;
  int order = 0;  // An __ATOMIC_* value.
  // For a write: gives the value to write from the one that is read.
  Wide (*change)(Wide old, Wide operand) = nullptr;
  Wide operand = 0;

  // For a compare-and-swap.
  bool compares = false;
  Strength strength = Strength::kStrong;
  int failure_order = 0;
  Wide expected = 0;

  // What memory holds. The simulator changes it to what the probe must put there.
  Wide in_memory = 0;
  // The simulator's answers.
  Wide old = 0;
  bool wrote = false;
};

}  // namespace heddle::probes

// Comes after heddle_probe_atomic_begin, in place of heddle_probe_atomic_end. It returns false, and
// does nothing, if the simulator itself has called the probed code.
extern "C" bool heddle_probe_atomic_perform(heddle::probes::AtomicCall* call);
