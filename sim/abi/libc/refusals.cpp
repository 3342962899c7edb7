// What the simulated host does not model. A call to any of it ends the execution as inconclusive.
#include "sim/abi/libc/forward.hpp"
#include "sim/core/world.hpp"
#include "sim/protocol/unmodelled_calls.hpp"

using namespace heddle::sim;

namespace {

[[noreturn]] void refuse_call(const char* name, Cause cause) {
  const SimulatorScope simulator;
  refuse(cause, name);
}

}  // namespace

#define REFUSE(name, cause) FORWARD(name, refuse_call(#name, Cause::cause))

HEDDLE_ALWAYS_REFUSED_CALLS(REFUSE)
