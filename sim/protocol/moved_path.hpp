// A folder or file that is no longer where it was when an execution was recorded.
#pragma once

#include <string>

namespace heddle::sim {

// Both are absolute, and have no final slash.
struct MovedPath {
  std::string recorded;
  std::string present;
};

}  // namespace heddle::sim
