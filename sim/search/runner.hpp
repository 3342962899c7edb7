// Whatever can run the program from its start under a chooser.
#pragma once

#include "sim/core/execution.hpp"
#include "sim/search/recorder.hpp"

namespace heddle::sim {

class Runner {
 public:
  virtual ~Runner() = default;
  virtual Execution& run(Chooser& chooser) = 0;
  virtual const Recorder& recorder() const = 0;
  virtual Script script() const = 0;
  virtual uint64_t steps() const = 0;
};

}  // namespace heddle::sim
