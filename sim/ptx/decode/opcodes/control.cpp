// Branches, calls, barriers, and the ways in which a thread ends.
#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"vprintf", 2, Op::kPrint},
    {"__assertfail", 5, Op::kFailAssertion},
    {"malloc", 1, Op::kAllocate},
    {"free", 1, Op::kFree},
});

void decode_branch(Decoder& decoder) {
  decoder.branch(decoder.label(decoder.term(0).name));
}

void decode_indexed_branch(Decoder& decoder) {
  Decoder::require(decoder.take(".idx"));
  const Operand value = decoder.input(0, kU32);
  for (uint32_t index = 0; const auto target : decoder.label(decoder.term(1).name).targets) {
    const Operand taken = decoder.temporary(kPred);
    decoder.emit({Op::kEqual, kU32}, {taken}, {value, decoder.constant(index++, kU32)});
    decoder.branch(decoder.label(target)).guard = taken;
  }
  decoder.emit({Op::kTrap}, {}, {});
}

// `call (results), function, (arguments), prototype`, of which only the function must be there.
void decode_call(Decoder& decoder) {
  Call call;
  size_t next = 0;
  const auto take_slots = [&](std::vector<Slot>& slots) {
    if (next == decoder.term_count() || decoder.term(next).form != Term::Form::kList) return;
    for (const Term& term : decoder.term(next++).items) slots.push_back(decoder.call_slot(term));
  };
  take_slots(call.results);
  const Term& target = decoder.term(next++);
  take_slots(call.arguments);

  Translator& translator = decoder.translator();
  const Symbol* symbol = translator.program().find(decoder.unit(), target.name);
  const auto builtin = std::ranges::find(builtins(), target.name, &Builtin::name);
  Instruction* instruction = nullptr;
  if (decoder.is_register(target.name)) {
    translator.include_pointer_targets();
    instruction = &decoder.emit({Op::kCall}, {}, {decoder.input(target, kU64)});
  } else if (symbol != nullptr && symbol->definition != nullptr && !symbol->definition->is_kernel) {
    call.callee = translator.function(*symbol);
    instruction = &decoder.emit({Op::kCall}, {}, {});
  } else if (builtin != builtins().end() && builtin->arguments == call.arguments.size()) {
    // The outputs are the registers of Call::loads: an address, a narrow value and a wide one.
    instruction = &decoder.emit(
        {builtin->op}, {decoder.temporary(kU64), decoder.temporary(kU32), decoder.temporary(kU64)},
        {});
  } else {
    Decoder::refuse(fmt::format("the program has no PTX for the function '{}'", target.name));
  }
  instruction->immediate = static_cast<int64_t>(translator.code().calls.size());
  translator.code().calls.push_back(std::move(call));
}

void decode_exit(Decoder& decoder) {
  decoder.emit({Op::kExit}, {}, {});
}

void decode_return(Decoder& decoder) {
  decoder.emit({decoder.in_kernel() ? Op::kExit : Op::kReturn}, {}, {});
}

template <bool kAligned>
void decode_barrier(Decoder& decoder) {
  if (decoder.take(".warp")) return decode_warp_barrier(decoder);
  if (decoder.take(".cluster")) return decode_cluster_barrier(decoder);
  const bool reduces = decoder.take(".red");
  constexpr std::array kOps = {Op::kBarrierCount, Op::kBarrierAll, Op::kBarrierAny, Op::kBarrier,
                               Op::kBarrierArrive};
  const Op op = kOps[decoder.need_one({".popc", ".and", ".or", ".sync", ".arrive"})];
  Decoder::require(reduces == (op != Op::kBarrier && op != Op::kBarrierArrive));
  const bool has_count = decoder.term_count() == (reduces ? 4 : 2);
  std::vector<Operand> outputs;
  if (reduces) outputs.push_back(decoder.output(0, decoder.take_type()));
  const std::array inputs = {
      decoder.input(reduces, kU32),
      has_count ? decoder.input(reduces + 1, kU32) : decoder.constant(0, kU32),
      reduces ? decoder.input(decoder.term_count() - 1, kPred) : decoder.constant(0, kPred)};
  decoder.emit({.op = op, .aligned = decoder.take(".aligned") || kAligned}, outputs, inputs);
  decoder.translator().code().has_barriers = true;
}

void decode_trap(Decoder& decoder) {
  decoder.emit({Op::kTrap}, {}, {});
}

void decode_sleep(Decoder& decoder) {
  Decoder::require(decoder.take(".u32"));
  decoder.emit({Op::kSleep, kU32}, {}, {decoder.input(0, kU32)});
}

void decode_grid_dependency(Decoder& decoder) {
  if (decoder.need_one({".wait", ".launch_dependents"}) == 1) {
    decoder.emit({Op::kTriggerDependents}, {}, {});
    return;
  }
  const Operand is_met = decoder.temporary(kPred);
  const size_t top = decoder.next_instruction();
  decoder.emit({Op::kIsDependencyMet, kPred}, {is_met}, {});
  decoder.branch_back(top).guard = is_met.inverted();
}

void decode_profiler_event(Decoder&) {}

constexpr auto kControlOpcodes = std::to_array<Opcode>({
    {"bra", decode_branch},
    {"brx", decode_indexed_branch},
    {"call", decode_call},
    {"ret", decode_return},
    {"exit", decode_exit},
    {"bar", decode_barrier<true>},
    {"barrier", decode_barrier<false>},
    {"trap", decode_trap},
    {"brkpt", decode_trap},
    {"nanosleep", decode_sleep},
    {"griddepcontrol", decode_grid_dependency},
    {"setmaxnreg", decode_register_claim},
    {"pmevent", decode_profiler_event},
});

}  // namespace

std::span<const Builtin> builtins() {
  return kBuiltins;
}

std::span<const Opcode> control_opcodes() {
  return kControlOpcodes;
}

}  // namespace heddle::sim::ptx
