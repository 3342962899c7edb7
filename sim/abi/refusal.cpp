// Where the stand-in CUDA libraries send every function that the simulator does not define.
#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

HEDDLE_EXPORT void heddle_refuse_call(const char* name) {
  const heddle::sim::SimulatorScope simulator;
  heddle::sim::refuse(name);
}
