// NVIDIA's libraries where a module has them linked in, as nvcc does with the runtime by default.
#pragma once

#include "sim/process/modules.hpp"

namespace heddle::sim::loader {

// Sends each of their functions to the stand-in of the same version. That takes the module's symbol
// table. Without one they run, until they ask the driver for its private tables.
void redirect_static_libraries(const LoadedModule& module);

}  // namespace heddle::sim::loader
