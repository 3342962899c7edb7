// Moves between registers, and between the addresses of a state space and generic ones.
#include "sim/ptx/checks/address_space.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

template <class To, class From>
To copy_cell(From value) {
  return static_cast<To>(value);
}

void copy_predicate(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.set_predicate(instruction.output(0), lanes, warp.predicate(instruction.input(0)));
}

uint32_t pack_halves(uint16_t low, uint16_t high) {
  return uint32_t{high} << 16 | low;
}

uint64_t pack_words(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

void pack_parts(Warp& warp, const Instruction& instruction, Mask lanes) {
  const int bits = instruction.operation.type.bits() / instruction.inputs().size();
  for (const uint32_t lane : each(lanes)) {
    uint64_t whole = 0;
    for (int shift = 0; const Operand& part : instruction.inputs()) {
      whole |= warp.get(part, lane) % (uint64_t{1} << bits) << std::exchange(shift, shift + bits);
    }
    warp.set(instruction.output(0), lane, whole);
  }
}

// What lies above the part is left in the cell.
template <class Whole>
uint32_t part_of(const Operation& operation, Whole whole) {
  return static_cast<uint32_t>(whole >> operation.shift);
}

uint64_t to_window(uint32_t offset, uint64_t window) {
  return window | offset;
}

// Code may pass an offset off as a generic address, which works on a GPU.
uint64_t from_window(uint64_t address, uint64_t window) {
  const bool is_within = address >> 32 == window >> 32 || address >> 32 == 0;
  return is_within ? static_cast<uint32_t>(address) : kForeignOffset;
}

// 0 stands for global memory, which is everything outside the executor's windows.
bool is_in_window(const Operation& operation, uint64_t address, uint64_t window) {
  if (window == 0) return address < kSharedWindow;
  return address >> operation.shift == window >> operation.shift;
}

Handler cell_copier(Storage to, Storage from, bool is_signed) {
  if (to == Storage::kPredicate) return copy_predicate;
  if (from == Storage::kWide) {
    return to == Storage::kWide ? vectorized<copy_cell<uint64_t, uint64_t>>()
                                : vectorized<copy_cell<uint32_t, uint64_t>>();
  }
  if (to == Storage::kNarrow) return vectorized<copy_cell<uint32_t, uint32_t>>();
  return is_signed ? vectorized<copy_cell<int64_t, int32_t>>()
                   : vectorized<copy_cell<uint64_t, uint32_t>>();
}

}  // namespace

Handler move_handler(const Instruction& instruction) {
  const Operation& operation = instruction.operation;
  const Type type = operation.type;
  switch (operation.op) {
    case Op::kMove:
      return cell_copier(instruction.output(0).storage, instruction.input(0).storage,
                         type.is_signed());
    case Op::kPack:
      if (instruction.inputs().size() != 2 || type.bytes < 4) return pack_parts;
      return by_width(type, vectorized<pack_halves>(), vectorized<pack_words>());
    case Op::kUnpack:
      return by_width(type, vectorized<part_of<uint32_t>>(), vectorized<part_of<uint64_t>>());
    case Op::kToGeneric:
      return vectorized<to_window>();
    case Op::kFromGeneric:
      return vectorized<from_window>();
    case Op::kIsInWindow:
      return lanewise<is_in_window>();
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
