// How the NVTX ranges that were open at a call reach the report: as one more frame of its stack,
// with this for its file and their names for its function.
#pragma once

#include <string_view>

namespace heddle::sim {

inline constexpr std::string_view kRangeLabelFile = "<nvtx>";

}  // namespace heddle::sim
