#include "sim/ptx/run/handlers.hpp"

#include <utility>

#include "sim/base/assert.hpp"
#include "sim/ptx/checks/wgmma_registers.hpp"

namespace heddle::sim::ptx {
namespace {

void choose_handler(Instruction& instruction) {
  const MemoryUse& use = instruction.memory;
  HEDDLE_ASSERT(instruction.control == control_of(instruction.operation.op));
  HEDDLE_ASSERT((use.elements != 0) == (use.reads || use.writes));
  HEDDLE_ASSERT(use.strong || !use.reads || !use.writes);
  if (instruction.control != Control::kNone && instruction.control != Control::kRendezvous) return;
  instruction.run = handler_for(instruction);
  HEDDLE_ASSERT(instruction.run != nullptr);
  if (instruction.is_watched)
    instruction.run_unwatched = std::exchange(instruction.run, run_watched);
}

}  // namespace

Handler handler_for(const Instruction& instruction) {
  if (const Handler handler = move_handler(instruction)) return handler;
  for (const auto family :
       {integer_handler, video_handler, texture_handler, memory_handler, bit_handler,
        comparison_handler, float_handler, conversion_handler, atomic_handler, copy_handler,
        mbarrier_handler, warp_handler, matrix_handler, control_handler, builtin_handler}) {
    if (const Handler handler = family(instruction.operation)) return handler;
  }
  return nullptr;
}

void choose_handlers(Code& code) {
  for (Function& function : code.functions) {
    for (Instruction& instruction : function.instructions) choose_handler(instruction);
  }
  for (Call& call : code.calls) {
    for (Instruction& load : call.loads) choose_handler(load);
  }
}

}  // namespace heddle::sim::ptx
