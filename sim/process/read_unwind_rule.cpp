// One row of the tables by which exceptions unwind the stack.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sim/process/module_readers.hpp"

namespace heddle::sim {
namespace {

// rbx, rbp, r12 to r15, and the return address.
constexpr std::array<int, 7> kSavedRegisters = {3, 6, 12, 13, 14, 15, 16};

// Where a register is saved, from the top of the frame. 0 if it is not saved, and nothing if it is
// saved in some other way.
std::optional<int64_t> place_of_register(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) return std::nullopt;
  if (count == 0) return 0;
  if (count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst) {
    return std::nullopt;
  }
  return static_cast<int64_t>(steps[1].number);
}

std::optional<UnwindRule> rule_of(Dwarf_Frame* frame) {
  Dwarf_Op* top = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &top, &count) != 0 || count != 1 || top->atom != DW_OP_bregx ||
      (top->number != kDwarfFramePointer && top->number != kDwarfStackPointer)) {
    return std::nullopt;
  }
  UnwindRule rule = {
      top->number == kDwarfFramePointer ? FrameBase::kFramePointer : FrameBase::kStackPointer,
      static_cast<int64_t>(top->number2)};
  for (const int number : kSavedRegisters) {
    const std::optional<int64_t> place = place_of_register(frame, number);
    if (!place || (number == kSavedRegisters.back() && *place != -8)) return std::nullopt;
    if (number == kDwarfFramePointer) rule.saved_frame_pointer = *place;
    rule.lowest_saved = std::min(rule.lowest_saved, *place);
  }
  return rule;
}

}  // namespace

std::optional<UnwindRule> read_unwind_rule(Elf* elf, Address code) {
  if (elf == nullptr) return std::nullopt;
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> tables(dwarf_getcfi_elf(elf),
                                                               dwarf_cfi_end);
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(tables.get(), code, &frame) != 0) return std::nullopt;
  const std::optional<UnwindRule> rule = rule_of(frame);
  std::free(frame);
  return rule;
}

}  // namespace heddle::sim
