// Where the stand-in libraries send every function that the simulator does not define.
#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT void heddle_refuse_call(const char* function) {
  const SimulatorScope simulator;
  // NVIDIA's own libraries begin by asking the driver for its private tables. Nobody else does.
  const bool is_private = std::string_view(function) == "cuGetExportTable";
  refuse(is_private ? Cause::kExportTable : Cause::kUnmodelledCall, function);
}
