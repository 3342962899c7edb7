// Where the stand-in libraries send every function that the simulator does not define.
#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"
#include "sim/process/module_functions.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT void heddle_refuse_call(const char* function) {
  const SimulatorScope simulator;
  // NVIDIA's own libraries begin by asking the driver for its private tables. Nobody else does.
  if (!std::string_view(function).ends_with("GetExportTable"))
    refuse(Cause::kUnmodelledCall, function);
  const auto caller = module_at(reinterpret_cast<Address>(__builtin_return_address(0)));
  refuse(Cause::kExportTable,
         caller ? std::string(function) + " from " + file_name_of(*caller) : function);
}
