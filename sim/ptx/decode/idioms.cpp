#include "sim/ptx/decode/idioms.hpp"

#include <algorithm>

#include "sim/ptx/decode/value_flow.hpp"
#include "sim/ptx/decode/value_numbering.hpp"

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

void mark_peeks(const Code& code, Function& function) {
  ValueNumbering numbering(code, function);
  std::vector<std::pair<Instruction*, uint64_t>> loads;  // Since the last barrier.
  const auto first_slot = static_cast<int64_t>(round_up(function.arguments_begin, sizeof(Address)));
  uint64_t first_argument = 0;
  for (Instruction& instruction : function.instructions) {
    const MemoryUse& use = instruction.memory;
    if (instruction.control == Control::kBarrier) loads.clear();
    if (use.reads && !use.writes) {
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

void mark_discards(Function& function) {
  std::vector<bool> is_read(function.registers);
  for (const Instruction& instruction : function.instructions) {
    for (const Operand& input : instruction.inputs()) {
      if (input.is_register()) is_read[input.offset] = true;
    }
  }
  for (Instruction& instruction : function.instructions) {
    instruction.memory.discards =
        is_update(instruction) && std::ranges::none_of(instruction.outputs(), [&](Operand output) {
          return is_read[output.offset];
        });
  }
}

ModelUse model_use_of(const Code& code) {
  ModelUse model = code.model;
  bool has_release = false;
  bool writes_flag = false;
  bool reads_flag = false;
  for (const Function& function : code.functions) {
    for (const Instruction& instruction : function.instructions) {
      const MemoryUse& use = instruction.memory;
      const bool is_wide = use.space != Space::kShared && use.scope >= Scope::kDevice;
      const bool is_flag = use.strong && is_wide;
      const bool is_legacy_read = is_flag && use.legacy && use.reads;
      has_release |= is_wide && releases(use.order);
      writes_flag |= is_flag && use.writes;
      reads_flag |= is_legacy_read && !use.discards;
      model.has_flags |= is_flag;
      model.signals_system |= is_flag && use.scope == Scope::kSystem && !use.reads;
      model.awaits_flags |= is_flag && use.reads && (use.decides || !use.legacy);
      model.has_volatile |= use.is_volatile();
      model.may_miss_acquire |= is_legacy_read && use.is_polled;
      model.has_bulk_copies |= use.is_bulk() || use.is_operand;
      model.has_read_only_loads |= use.cache == Cache::kReadOnly;
      model.frees |= instruction.operation.op == Op::kFree;
    }
  }
  model.releases = has_release && writes_flag;
  model.may_miss_acquire |= model.releases && reads_flag;
  return model;
}

}  // namespace

void classify_atomics(Code& code) {
  for (Function& function : code.functions) {
    mark_peeks(code, function);
    mark_discards(function);
  }
  follow_strong_reads(code);
  code.model = model_use_of(code);
}

}  // namespace heddle::sim::ptx
