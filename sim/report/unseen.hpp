// What a check did not see, in words. Every format shows these same lines.
#pragma once

#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim {

// One line for each kind of thing that went unseen. None if nothing did.
std::vector<std::string> describe_unseen(const Report& report);

}  // namespace heddle::sim
