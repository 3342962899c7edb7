// The generic addresses of what the executor owns, as opposed to global memory.
//
// Each window is 4 GiB, and none can be the address of anything in the process. Within shared and
// local memory only the low 32 bits of an address count.
#pragma once

#include <cstdint>

#include "sim/base/access.hpp"

namespace heddle::sim::ptx {

inline constexpr Address kSharedWindow = 0x0100'0001'0000'0000;
inline constexpr Address kLocalWindow = 0x0100'0002'0000'0000;
inline constexpr Address kParameterWindow = 0x0100'0003'0000'0000;
inline constexpr Address kFunctionWindow = 0x0100'0004'0000'0000;
// Holds the counter that cooperative groups use for a grid-wide barrier.
inline constexpr Address kGridWorkspace = 0x0100'0005'0000'0000;

// An address in shared memory has an offset in its low bits. Above them is 0 for the thread's own
// block, or one more than the rank of another block of its cluster.
inline constexpr int kSharedOffsetBits = 24;

// The value of a pointer to the program's `index`th function.
constexpr Address function_address(uint32_t index) {
  return kFunctionWindow + index;
}

}  // namespace heddle::sim::ptx
