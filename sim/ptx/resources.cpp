#include "sim/ptx/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {
namespace {

// Assumed where there is no record. With so few, registers never limit a launch.
constexpr uint32_t kFewRegisters = 32;
constexpr uint32_t kReturnAddressBytes = 8;

const MachineFunction* find_record(const MachineFunctions& records, std::string_view name) {
  const auto record = records.find(name);
  return record != records.end() ? &record->second : nullptr;
}

// Without a record this is a lower bound. The interpreter's own frame is larger than the machine's,
// since it also holds the arguments that the machine passes in registers.
uint32_t frame_of(const Function& function, const Kernel& kernel, const MachineFunctions& records) {
  const MachineFunction* record =
      find_record(records, fmt::format("${}${}", kernel.name, function.name));
  if (record == nullptr) record = find_record(records, function.name);
  return record != nullptr ? record->frame_bytes : function.array_bytes + kReturnAddressBytes;
}

void note_use(Resources& resources, const Instruction& instruction) {
  const Op op = instruction.operation.op;
  resources.prints |= op == Op::kPrint || op == Op::kFailAssertion;
  resources.allocates |= op == Op::kAllocate || op == Op::kFree;
}

}  // namespace

Resources resources_of(const Kernel& kernel, const MachineFunctions& records) {
  const auto& functions = kernel.code->functions;
  Resources resources = {.registers = std::min(kFewRegisters, kernel.rules.max_registers),
                         .stack_bytes = functions[0].array_bytes};
  if (const MachineFunction* record = find_record(records, kernel.name)) {
    resources = {.registers = record->registers, .stack_bytes = record->stack_bytes};
    resources.frame_bytes.push_back(record->frame_bytes);
  } else {
    resources.frame_bytes.push_back(resources.stack_bytes);
  }
  for (const Function& function : functions) {
    if (function.index != 0) resources.frame_bytes.push_back(frame_of(function, kernel, records));
    for (const Instruction& instruction : function.instructions) note_use(resources, instruction);
  }
  return resources;
}

}  // namespace heddle::sim::ptx
