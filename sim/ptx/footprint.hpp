// What a launch may touch in global memory, found without executing it.
//
// The answer is a list of pointers: arguments, 8-byte fields of arguments, and the addresses of
// variables. The launch may touch any part of the blocks that they point into, and no others,
// unless some access could not be traced.
#pragma once

#include <functional>
#include <vector>

#include "sim/ptx/launch.hpp"

namespace heddle::sim::ptx {

struct Touch {
  Address pointer = 0;  // 0 if it could not be traced.
  Access access = Access::kRead;
  const SourceLine* source = nullptr;  // One instruction that does it.
};

struct Footprint {
  std::vector<Touch> touches;
  // Accesses through pointers that were loaded from memory, or by instructions that are not
  // modelled.
  std::vector<Touch> untraced;
};

// PTX does not tell a pointer from a 64-bit size, so `is_pointer` must, by its value.
Footprint footprint_of(const Kernel& kernel, const LaunchConfig& config,
                       const std::function<bool(Address)>& is_pointer);

}  // namespace heddle::sim::ptx
