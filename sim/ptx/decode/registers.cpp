#include "sim/ptx/decode/registers.hpp"

#include <optional>
#include <utility>

#include "sim/ptx/decode/watched_registers.hpp"

namespace heddle::sim::ptx {
namespace {

// Calls visit(operand, whether it is an output). Inputs come first, as they are read first.
template <class Visit>
void visit_registers(Instruction& instruction, Visit visit) {
  if (instruction.guard.is_register()) visit(instruction.guard, false);
  for (size_t index = instruction.operands.size(); index-- > 0;) {
    Operand& operand = instruction.operands[index];
    if (operand.is_register()) visit(operand, index < instruction.output_count);
  }
}

void erase_instructions(std::vector<Instruction>& instructions, const std::vector<bool>& dead) {
  std::vector<int64_t> places;
  places.reserve(dead.size());
  for (int64_t kept = 0; const bool is_dead : dead) places.push_back(is_dead ? kept : kept++);
  size_t kept = 0;
  for (size_t index = 0; index < instructions.size(); ++index) {
    if (dead[index]) continue;
    if (kept != index) instructions[kept] = std::move(instructions[index]);
    Instruction& instruction = instructions[kept++];
    if (instruction.control == Control::kBranch) {
      instruction.immediate = places[index + instruction.immediate] - places[index];
    }
  }
  instructions.resize(kept);
}

void drop_copies_of_constants(std::vector<Instruction>& instructions, uint32_t register_count) {
  std::vector<uint32_t> writes(register_count);
  for (const Instruction& instruction : instructions) {
    for (const Operand& output : instruction.outputs()) ++writes[output.offset];
  }
  std::vector<std::optional<Operand>> values(register_count);
  const auto substitute = [&](Operand& operand, bool is_output) {
    const std::optional<Operand>& value = values[operand.offset];
    if (is_output || !value) return;
    operand = {value->offset, value->bank, value->storage, operand.negated};
  };
  std::vector<bool> dead(instructions.size());
  for (size_t index = 0; index < instructions.size(); ++index) {
    Instruction& instruction = instructions[index];
    visit_registers(instruction, substitute);
    if (instruction.flow == Flow::kMove && !instruction.input(0).is_register() &&
        writes[instruction.output(0).offset] == 1) {
      values[instruction.output(0).offset] = instruction.input(0);
      dead[index] = true;
    }
    if (instruction.control == Control::kBranch && instruction.immediate == 1) dead[index] = true;
  }
  for (Instruction& instruction : instructions) visit_registers(instruction, substitute);
  erase_instructions(instructions, dead);
}

// Turns a branch to an exit into an exit. That is quicker, and lets checks/barrier.hpp tell an
// early return from the end of the kernel.
void replace_branches_to_exits(std::vector<Instruction>& instructions) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t index = instructions.size(); index-- > 0;) {
      Instruction& branch = instructions[index];
      if (branch.control != Control::kBranch) continue;
      const Instruction& target = instructions[index + branch.immediate];
      if (target.control != Control::kExit || target.is_guarded()) continue;
      branch.operation.op = Op::kExit;
      branch.control = Control::kExit;
      changed = true;
    }
  }
}

struct LiveRange {
  static constexpr uint32_t kUnset = ~uint32_t{0};

  uint32_t block = kUnset;  // The basic block of its first use.
  uint32_t last_use = 0;
  uint32_t row = kUnset;
  bool is_temporary = false;  // Written, and only then read, within one basic block.
};

std::vector<LiveRange> find_live_ranges(std::vector<Instruction>& instructions,
                                        uint32_t register_count) {
  std::vector<bool> is_target(instructions.size());
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    if (instruction.control == Control::kBranch) is_target[index + instruction.immediate] = true;
  }
  std::vector<LiveRange> ranges(register_count);
  uint32_t block = 0;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (is_target[index]) ++block;
    visit_registers(instructions[index], [&](const Operand& operand, bool is_output) {
      LiveRange& range = ranges[operand.offset];
      if (range.block == LiveRange::kUnset) {
        range.block = block;
        range.is_temporary = is_output && !instructions[index].is_guarded();
      }
      range.is_temporary = range.is_temporary && range.block == block;
      range.last_use = index;
    });
  }
  return ranges;
}

}  // namespace

void assign_rows(const Code& code, Function& function) {
  const uint32_t register_count = function.registers;
  drop_copies_of_constants(function.instructions, register_count);
  replace_branches_to_exits(function.instructions);
  std::vector<LiveRange> ranges = find_live_ranges(function.instructions, register_count);
  // A wgmma goes on using its registers after its own instruction.
  for (size_t index = 0; const bool is_watched : watch_registers(code, function)) {
    ranges[index++].is_temporary &= !is_watched;
  }
  ranges[0].row = 0;
  function.rows = 2;
  // Diverged lanes use one row for different registers at once, so a row keeps its storage.
  std::array<std::vector<uint32_t>, 4> free_rows;
  for (uint32_t index = 0; index < function.instructions.size(); ++index) {
    std::vector<Operand> ended;
    visit_registers(function.instructions[index], [&](Operand& operand, bool) {
      LiveRange& range = ranges[operand.offset];
      std::vector<uint32_t>& free = free_rows[static_cast<size_t>(operand.storage)];
      if (range.row == LiveRange::kUnset && range.is_temporary && !free.empty()) {
        range.row = free.back();
        free.pop_back();
      } else if (range.row == LiveRange::kUnset) {
        range.row = function.rows;
        function.rows += operand.storage == Storage::kWide ? 2 : 1;
      }
      operand.offset = range.row * sizeof(Row);
      if (range.is_temporary && range.last_use == index) {
        range.is_temporary = false;
        ended.push_back(operand);
      }
    });
    for (const Operand& operand : ended) {
      free_rows[static_cast<size_t>(operand.storage)].push_back(operand.offset / sizeof(Row));
    }
  }
}

}  // namespace heddle::sim::ptx
