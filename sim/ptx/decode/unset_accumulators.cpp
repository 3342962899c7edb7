#include "sim/ptx/decode/unset_accumulators.hpp"

#include "sim/ptx/decode/matrix_plan.hpp"

namespace heddle::sim::ptx {

void mark_unset_accumulators(const Code& code, Function& function) {
  if (code.matrix_plans.empty()) return;
  // For each register whose value so far is that of one that nothing has written: the latter.
  std::vector<Operand> unset(function.registers);
  std::vector<bool> is_written(function.registers);
  const auto origin_of = [&](const Operand& input) {
    if (!input.is_register()) return Operand();
    return is_written[input.offset] ? unset[input.offset] : input;
  };
  std::vector<Instruction> marks;
  for (const Instruction& instruction : function.instructions) {
    if (instruction.operation.op == Op::kMultiplyMatrices) {
      const auto& plan = plan_of<ProductPlan>(code, instruction);
      Instruction mark{.flow = Flow::kExchange,
                       .operation = {Op::kLeaveUndefined},
                       .source = instruction.source,
                       .opcode = instruction.opcode};
      for (const Operand& sum : instruction.inputs().subspan(
               plan.a.registers() + plan.b.registers(), plan.c.registers())) {
        // A wgmma may be told to ignore its accumulators. What it does not overwrite would stay
        // undefined, and slow the rest of the kernel down.
        const Operand origin = origin_of(sum);
        if (!origin.is_register() || (plan.is_asynchronous && origin != sum)) continue;
        mark.operands.push_back(origin);
      }
      mark.output_count = mark.operands.size();
      if (mark.output_count != 0) marks.push_back(std::move(mark));
    }
    for (const Operand& output : instruction.outputs()) {
      unset[output.offset] =
          instruction.flow == Flow::kMove ? origin_of(instruction.input(0)) : Operand();
      is_written[output.offset] = true;
    }
  }
  function.instructions.insert(function.instructions.begin(), marks.begin(), marks.end());
}

}  // namespace heddle::sim::ptx
