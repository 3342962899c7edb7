// Where the stand-in CUDA libraries send every function that the simulator does not define.
#include "sim/abi/export.hpp"
#include "sim/core/world.hpp"

HEDDLE_EXPORT void heddle_refuse_call(const char* name) {
  const heddle::sim::SimulatorScope simulator;
  const std::string_view text = name;
  const bool is_driver_call = text.size() > 2 && text.starts_with("cu") && text[2] < 'a';
  heddle::sim::refuse(
      name, is_driver_call ? "This is a call to the CUDA driver. If the program does not make "
                             "it itself, it or one of its libraries has the CUDA runtime linked "
                             "in statically: build with `heddle nvcc`, or `-cudart shared`."
                           : "");
}
