#include "sim/ptx/decode/idioms.hpp"

#include <algorithm>
#include <cstring>

#include "sim/base/random.hpp"

namespace heddle::sim::ptx {
namespace {

// How many instructions before an update its preparing load may be.
constexpr size_t kPeekDistance = 64;
// Under -G, atomicMax is a function that calls another, which has the instruction.
constexpr int kDeepestWrapper = 4;
constexpr size_t kLongestWrapper = 64;

bool is_update(const Instruction& instruction) {
  return instruction.memory.reads && instruction.memory.writes;
}

bool calls_update(const Code& code, const Instruction& instruction, int depth = 0) {
  if (instruction.control != Control::kCall || depth == kDeepestWrapper) return false;
  const Function* callee = code.calls[instruction.immediate].callee;
  return callee != nullptr && callee->instructions.size() <= kLongestWrapper &&
         std::ranges::any_of(callee->instructions, [&](const Instruction& inner) {
           return is_update(inner) || calls_update(code, inner, depth + 1);
         });
}

// Value numbering: values that are computed alike get the same number. The number of a sum is the
// sum of the numbers, so that `[a+4]` matches `[b]` where b = a + 4.
class ValueNumbering {
 public:
  ValueNumbering(const Code& code, const Function& function)
      : code_(code), numbers_(function.registers) {}

  uint64_t of(const Operand& operand) const {
    if (operand.is_register()) return numbers_[operand.offset];
    if (operand.bank != Bank::kConstant || operand.storage != Storage::kWide) {
      return scramble(uint64_t{operand.offset} * kBanks + static_cast<uint64_t>(operand.bank) + 1);
    }
    uint64_t value = 0;
    std::memcpy(&value, &code_.constants[operand.offset / sizeof(Row)], sizeof value);
    return value;
  }

  uint64_t address_of(const Instruction& access) const {
    return of(access.input(0)) + access.immediate;
  }

  void follow(const Instruction& instruction) {
    const Operation& operation = instruction.operation;
    const bool is_sum = instruction.flow == Flow::kMove || operation.op == Op::kAdd;
    uint64_t number = is_sum
                          ? 0
                          : scramble(static_cast<uint64_t>(operation.op) << 8 | operation.shift) +
                                instruction.immediate;
    for (const Operand& input : instruction.inputs()) {
      number = is_sum ? number + of(input) : scramble(number + of(input));
    }
    for (const Operand& output : instruction.outputs()) numbers_[output.offset] = number++;
  }

 private:
  const Code& code_;
  std::vector<uint64_t> numbers_;
};

void mark_peeks(const Code& code, Function& function) {
  ValueNumbering numbering(code, function);
  std::vector<std::pair<Instruction*, uint64_t>> loads;  // Since the last barrier.
  const auto first_slot = static_cast<int64_t>(round_up(function.arguments_begin, sizeof(Address)));
  uint64_t first_argument = 0;
  for (Instruction& instruction : function.instructions) {
    const MemoryUse& use = instruction.memory;
    if (instruction.control == Control::kBarrier) loads.clear();
    if (use.reads && !use.strong) {
      loads.emplace_back(&instruction, numbering.address_of(instruction));
    }
    if (use.writes && use.is_slot && instruction.immediate == first_slot) {
      first_argument = numbering.of(instruction.input(1));
    }
    if (is_update(instruction) || calls_update(code, instruction)) {
      const uint64_t updated = use.writes ? numbering.address_of(instruction) : first_argument;
      for (auto load = loads.rbegin(); load != loads.rend(); ++load) {
        if (static_cast<size_t>(&instruction - load->first) > kPeekDistance) break;
        if (load->second == updated) load->first->memory.peeks = true;
      }
    }
    numbering.follow(instruction);
  }
}

void mark_uses(Function& function) {
  // By opcode, since a 16-bit statement reads its operands through kExtend, as a conversion does.
  constexpr std::array<std::string_view, 7> kArithmetic = {"add", "sub", "mul", "mad",
                                                           "fma", "min", "max"};
  std::vector<bool> is_read(function.registers);
  std::vector<bool> is_operand(function.registers);
  for (const Instruction& instruction : function.instructions) {
    for (const Operand& input : instruction.inputs()) {
      if (!input.is_register()) continue;
      is_read[input.offset] = true;
      if (std::ranges::count(kArithmetic, instruction.opcode) != 0) is_operand[input.offset] = true;
    }
  }
  for (Instruction& instruction : function.instructions) {
    instruction.memory.is_operand = instruction.memory.legacy && !instruction.memory.writes &&
                                    is_operand[instruction.output(0).offset];
    instruction.memory.discards =
        is_update(instruction) && std::ranges::none_of(instruction.outputs(), [&](Operand output) {
          return is_read[output.offset];
        });
  }
}

}  // namespace

void classify_atomics(Code& code) {
  for (Function& function : code.functions) {
    mark_peeks(code, function);
    mark_uses(function);
  }
}

}  // namespace heddle::sim::ptx
