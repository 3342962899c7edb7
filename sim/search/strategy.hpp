// A strategy makes the choices of one execution after another.
//
// It lives in the persistent heap and may remember what it likes, but never a pointer to an agent:
// those are rolled back. All its randomness comes from the seeds that it is given.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/core/choice.hpp"
#include "sim/protocol/messages.hpp"

namespace heddle::sim {

class Strategy : public Chooser {
 public:
  // Whether it learns from execution 0, which a worker must then run even if it is another's.
  virtual bool needs_first_execution() const { return false; }

  // False once there is nothing left to try.
  virtual bool begin(uint64_t index, uint64_t seed) = 0;
  // False if the execution was cut short as redundant, and does not count.
  virtual bool end() { return true; }

  // Once `begin` has said no: under which assumptions that was everything. Empty if it was not.
  virtual std::vector<std::string> assumptions() const { return {}; }
  // And a note for the report, if it was not.
  virtual std::string summary() const { return {}; }
};

std::unique_ptr<Strategy> make_strategy(const Job& job);

}  // namespace heddle::sim
