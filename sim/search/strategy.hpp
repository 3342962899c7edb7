// A strategy makes the choices of one execution after another. protocol/strategies.hpp lists them.
//
// It lives in the persistent heap and may remember what it likes, but never a pointer to an agent:
// those go with their execution. All its randomness comes from the seeds that it is given.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/core/choice.hpp"
#include "sim/protocol/messages.hpp"
#include "sim/protocol/strategies.hpp"

namespace heddle::sim {

// What a strategy that has nothing left to try can say of its search.
struct Conclusion {
  std::vector<std::string> assumptions;  // Under which it was exhaustive. Empty if it was not.
  std::string note;                      // If it was not: what was left out.
};

class Strategy : public Chooser {
 public:
  // Whether it learns from execution 0, which a worker must then run even if it is another's.
  virtual bool needs_first_execution() const { return false; }

  // Prepares for the execution of that number. False once there is nothing left to try.
  virtual bool begin(uint64_t index, uint64_t seed) = 0;
  // False if the execution was cut short as redundant, and does not count.
  virtual bool end() = 0;

  // Asked once `begin` has returned false.
  virtual Conclusion conclusion() const { return {}; }
};

#define HEDDLE_STRATEGY(name, ...) std::unique_ptr<Strategy> make_##name##_strategy(const Job& job);
HEDDLE_STRATEGIES(HEDDLE_STRATEGY)
#undef HEDDLE_STRATEGY

// The one that the job names.
std::unique_ptr<Strategy> make_strategy(const Job& job);

}  // namespace heddle::sim
