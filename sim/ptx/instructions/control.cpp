// Branches, calls, barriers, and the ways in which a thread ends.
#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"
#include "sim/ptx/run/synchronization.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint64_t kLongestSleep = 1'000'000;  // Nanoseconds, as on a GPU.

void refuse(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Refusal& refusal = warp.grid.code.refusals[instruction.immediate];
  const std::string message = fmt::format(
      "The PTX instruction '{}' is not modelled{}{}. It is at line {} of the program's PTX. "
      "`heddle doctor` lists all such instructions of a program; building for sm_80 avoids many.",
      refusal.instruction, refusal.reason.empty() ? "" : " here: ", refusal.reason,
      std::ranges::count(refusal.before, '\n') + 1);
  warp.grid.raise(warp, instruction,
                  {Cause::kUntypedNotModelled,
                   message,
                   {{warp.origin(instruction, first_lane(lanes)), "reaches it"}}});
}

void trap(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.grid.raise(warp, instruction,
                  {Cause::kUntypedCrash,
                   "A kernel stops itself with a trap instruction.",
                   {{warp.origin(instruction, first_lane(lanes)), "traps"}},
                   kLaunchFailure});
}

void sleep(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.grid.clock_base +=
      std::min(warp.get(instruction.input(0), first_lane(lanes)), kLongestSleep);
}

bool is_index(uint32_t value, uint32_t index) {
  return value == index;
}

void decode_branch(Decoder& decoder) {
  decoder.take(".uni");
  decoder.branch(decoder.label(decoder.term(0).name));
}

void decode_indexed_branch(Decoder& decoder) {
  decoder.take(".uni");
  Decoder::require(decoder.take(".idx"));
  const Operand value = decoder.input(0, kU32);
  for (uint32_t index = 0; const auto target : decoder.label(decoder.term(1).name).targets) {
    const Operand taken = decoder.temporary(kPred);
    decoder.emit(vectorized<is_index>(), {taken}, {value, decoder.constant(index++, kU32)});
    decoder.branch(decoder.label(target)).guard = taken;
  }
  decoder.emit(trap, {}, {});
}

// `call (results), function, (arguments), prototype`, of which only the function must be there.
void decode_call(Decoder& decoder) {
  decoder.take(".uni");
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
    instruction = &decoder.emit(nullptr, {}, {decoder.input(target, kU64)});
  } else if (symbol != nullptr && symbol->definition != nullptr && !symbol->definition->is_kernel) {
    call.callee = translator.function(*symbol);
    instruction = &decoder.emit(nullptr, {}, {});
  } else if (builtin != builtins().end() && builtin->arguments == call.arguments.size()) {
    instruction = &decoder.emit(builtin->run, {}, {});
  } else {
    Decoder::refuse(fmt::format("the program has no PTX for the function '{}'", target.name));
  }
  if (instruction->run == nullptr) instruction->control = Control::kCall;
  instruction->immediate = static_cast<int64_t>(translator.code().calls.size());
  translator.code().calls.push_back(std::move(call));
}

void decode_exit(Decoder& decoder) {
  decoder.emit(nullptr, {}, {}).control = Control::kExit;
}

void decode_return(Decoder& decoder) {
  decoder.take(".uni");
  decoder.emit(nullptr, {}, {}).control = decoder.in_kernel() ? Control::kExit : Control::kReturn;
}

template <bool kAligned>
void decode_barrier(Decoder& decoder) {
  if (decoder.take(".warp")) return decode_warp_barrier(decoder);
  decoder.take(".cta");
  const bool reduces = decoder.take(".red");
  const auto kind = BarrierKind{decoder.need_one({".popc", ".and", ".or", ".sync", ".arrive"})};
  Decoder::require(reduces == (kind < BarrierKind::kWait));
  const bool has_count = decoder.term_count() == (reduces ? 4 : 2);
  std::vector<Operand> outputs;
  if (reduces) outputs.push_back(decoder.output(0, decoder.take_type()));
  const std::array inputs = {
      decoder.input(reduces, kU32),
      has_count ? decoder.input(reduces + 1, kU32) : decoder.constant(0, kU32),
      reduces ? decoder.input(decoder.term_count() - 1, kPred) : decoder.constant(0, kPred)};
  Instruction& instruction = decoder.emit(nullptr, outputs, inputs);
  instruction.control = Control::kBarrier;
  decoder.translator().code().has_barriers = true;
  instruction.mode = {.variant = static_cast<uint8_t>(kind),
                      .flag = decoder.take(".aligned") || kAligned};
}

void decode_trap(Decoder& decoder) {
  decoder.emit(trap, {}, {});
}

void decode_sleep(Decoder& decoder) {
  Decoder::require(decoder.take(".u32"));
  decoder.emit(sleep, {}, {decoder.input(0, kU32)});
}

// A launch never starts before the one that it depends on has finished, so it need not wait.
void decode_grid_dependency(Decoder& decoder) {
  decoder.need_one({".wait", ".launch_dependents"});
}

void decode_profiler_event(Decoder& decoder) {
  decoder.take(".mask");
}

constexpr auto kOpcodes = std::to_array<Opcode>({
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
    {"pmevent", decode_profiler_event},
});

}  // namespace

void emit_refusal(Decoder& decoder, Refusal refusal) {
  std::vector<Refusal>& refusals = decoder.translator().code().refusals;
  Instruction& instruction = decoder.emit(refuse, {}, {});
  instruction.refuses = true;
  instruction.immediate = static_cast<int64_t>(refusals.size());
  refusals.push_back(std::move(refusal));
}

std::span<const Opcode> control_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
