#include "sim/ptx/decode/watched_registers.hpp"

#include <algorithm>
#include <utility>

#include "sim/ptx/decode/matrix_plan.hpp"

namespace heddle::sim::ptx {
namespace {

bool is_wgmma(const Code& code, const Instruction& instruction) {
  return instruction.operation.op == Op::kMultiplyMatrices &&
         plan_of<ProductPlan>(code, instruction).is_asynchronous;
}

}  // namespace

bool only_moves_bits(const Instruction& instruction) {
  constexpr std::array kOps = {Op::kMove,       Op::kExtend,       Op::kPack,        Op::kUnpack,
                               Op::kAnd,        Op::kOr,           Op::kShiftLeft,   Op::kPermute,
                               Op::kShiftRight, Op::kExtractField, Op::kInsertField, Op::kSelect};
  return std::ranges::count(kOps, instruction.operation.op) != 0;
}

std::span<const Operand> factor_registers(const Code& code, const Instruction& instruction) {
  if (!is_wgmma(code, instruction)) return {};
  const auto& plan = plan_of<ProductPlan>(code, instruction);
  return instruction.inputs().first(plan.loads_a ? 0 : plan.a.registers());
}

std::vector<bool> watch_registers(const Code& code, Function& function) {
  std::vector<bool> is_watched(function.registers);
  if (code.matrix_plans.empty()) return is_watched;
  bool has_grown = false;
  const auto watch = [&](std::span<const Operand> operands) {
    for (const Operand& operand : operands) {
      if (!operand.is_register() || is_watched[operand.offset]) continue;
      is_watched[operand.offset] = has_grown = true;
    }
  };
  const auto has_watched = [&](std::span<const Operand> operands) {
    return std::ranges::any_of(operands, [&](const Operand& operand) {
      return operand.is_register() && is_watched[operand.offset];
    });
  };
  do {
    for (const Instruction& instruction : function.instructions) {
      if (is_wgmma(code, instruction) ||
          (only_moves_bits(instruction) && has_watched(instruction.inputs()))) {
        watch(instruction.outputs());
      }
    }
  } while (std::exchange(has_grown, false));
  for (const Instruction& instruction : function.instructions) {
    watch(factor_registers(code, instruction));
  }
  for (Instruction& instruction : function.instructions) {
    instruction.is_watched = !is_wgmma(code, instruction) && has_watched(instruction.operands);
  }
  return is_watched;
}

}  // namespace heddle::sim::ptx
