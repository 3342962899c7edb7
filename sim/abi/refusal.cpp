// Where the stand-in CUDA libraries send every function that the simulator does not define.
#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

HEDDLE_EXPORT void heddle_refuse_call(const char* name) {
  const heddle::sim::SimulatorScope simulator;
  // NVIDIA's own libraries begin with this call, and nobody else makes it.
  const bool is_private = std::string_view(name) == "cuGetExportTable";
  heddle::sim::refuse(
      name, is_private ? "The program, or one of its libraries, has the CUDA runtime linked in "
                         "statically. Build it with `heddle nvcc`, or `-cudart shared`; of "
                         "NVIDIA's libraries only cuBLAS and cuDNN can be used."
                       : "");
}
