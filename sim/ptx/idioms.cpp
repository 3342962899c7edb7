#include "sim/ptx/idioms.hpp"

namespace heddle::sim::ptx {
namespace {

// How many instructions before an update its preparing load may be.
constexpr size_t kPeekDistance = 64;

}  // namespace

void classify_atomics(Function& function) {
  const uint32_t register_count = function.registers;
  std::vector<Instruction>& instructions = function.instructions;
  std::vector<bool> is_read(register_count);
  std::vector<const Operand*> copied_from(register_count);
  for (const Instruction& instruction : instructions) {
    for (const Operand& input : instruction.inputs()) {
      if (input.is_register()) is_read[input.offset] = true;
    }
    if (instruction.flow == Flow::kMove) {
      copied_from[instruction.operands[0].offset] = &instruction.input(0);
    }
  }
  const auto address_of = [&](const Instruction& instruction) {
    Operand base = instruction.input(0);
    for (size_t step = 0; step < kPeekDistance && base.is_register() && copied_from[base.offset];
         ++step) {
      base = *copied_from[base.offset];
    }
    return std::pair(base, instruction.immediate);
  };
  for (size_t index = 0; index < instructions.size(); ++index) {
    Instruction& update = instructions[index];
    if (!update.memory.reads || !update.memory.writes) continue;
    update.memory.discards = update.output_count == 0 || !is_read[update.operands[0].offset];
    for (size_t back = 1; back <= std::min(index, kPeekDistance); ++back) {
      Instruction& load = instructions[index - back];
      if (load.control == Control::kBarrier) break;
      if (load.memory.reads && !load.memory.strong && address_of(load) == address_of(update)) {
        load.memory.peeks = true;
      }
    }
  }
}

}  // namespace heddle::sim::ptx
