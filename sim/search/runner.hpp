// Whatever can run the program from its start, again and again.
//
// A worker's runner restores memory in place or forks (worker/process_runner.hpp). A test's builds
// a new world around a function. The shrinker and the tests of strategies know only this interface.
#pragma once

#include "sim/core/choice.hpp"
#include "sim/core/execution.hpp"

namespace heddle::sim {

class Runner {
 public:
  virtual ~Runner() = default;

  // One execution, whose choices `chooser` makes. The result is good until the next call.
  virtual Execution& run(Chooser& chooser) = 0;
};

}  // namespace heddle::sim
