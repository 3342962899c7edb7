// Decides which of a timeline's marks show the fault itself, and which only explain it.
#pragma once

#include <span>
#include <vector>

#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// Says of each mark whether it is a culprit. The culprits are the first of these that exists:
//
//   1. the parties whose waits form a cycle;
//   2. all parties that still wait or run;
//   3. the parties that made a wrong access or call, and the one that freed its object;
//   4. the first party, such as the allocation of a leak.
std::vector<bool> find_culprits(std::span<const Timeline::Mark> marks);

}  // namespace heddle::sim
