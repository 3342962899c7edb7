// Real time, for budgets. It may end a search, and must never steer a choice.
#pragma once

#include <chrono>

namespace heddle::sim {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace heddle::sim
