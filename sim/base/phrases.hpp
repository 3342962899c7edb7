// Words that the simulator puts into findings, and that `heddle` looks for there.
#pragma once

#include <string_view>

namespace heddle::sim::phrases {

// The NVTX ranges that were open at a call are one more frame of its stack, with this for its file
// and their names for its function.
inline constexpr std::string_view kRangeLabelFile = "<nvtx>";

// A worker knows no symbols. After this it gives a hexadecimal offset, a space, the module's path
// and kEndOfGlobal, all of which `heddle` replaces with the variable's name.
inline constexpr std::string_view kGlobal = "a global variable \x02";
inline constexpr char kEndOfGlobal = '\x03';

inline constexpr std::string_view kExited = "The program exited with status";
inline constexpr std::string_view kStalled = "ran or blocked for longer than --stall";
inline constexpr std::string_view kRanOut = "ran out of memory in";

}  // namespace heddle::sim::phrases
