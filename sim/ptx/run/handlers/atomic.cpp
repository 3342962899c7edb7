// Atomic updates and fences.
#include <cmath>
#include <cstring>

#include "sim/ptx/run/float_format.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/handlers/bulk_copy.hpp"
#include "sim/ptx/run/handlers/mbarrier.hpp"
#include "sim/ptx/run/memory_access.hpp"

namespace heddle::sim::ptx {
namespace {

// Global memory has its own adder, which passes NaNs on untouched.
uint64_t add_floats(uint64_t old, uint64_t operand, Type type, Space space, bool flush) {
  if (type == kF64) {
    const auto is_nan = [](uint64_t bits) { return std::isnan(widen(bits, kF64)); };
    if (space == Space::kGlobal && is_nan(operand)) return operand;
    if (is_nan(old)) return space == Space::kGlobal ? old : convert_nan(widen(old, kF64), kF64);
  }
  const Type element = type.element();
  uint64_t result = 0;
  for (int shift = 0; shift < type.bits(); shift += element.bits()) {
    const double sum =
        widen(old >> shift, element, flush) + widen(operand >> shift, element, flush);
    result |= narrow(sum, element, {.flush = flush}) << shift;
  }
  return result;
}

// A NaN loses against a number, and a negative zero is less than a positive one.
uint64_t extreme_float(uint64_t old, uint64_t operand, Type type, bool is_max) {
  const double present = widen(old, type);
  const double given = widen(operand, type);
  if (std::isnan(present)) return std::isnan(given) ? narrow(given, type, {}) : operand;
  if (std::isnan(given)) return old;
  const bool is_less = given < present || (given == present && std::signbit(given));
  return is_less != is_max ? operand : old;
}

// For every way to combine two integers but a compare-and-swap.
uint64_t combined(Combine combine, Type type, uint64_t old, uint64_t operand) {
  const auto present = integer_value(old, type);
  const auto given = integer_value(operand, type);
  switch (combine) {
    case Combine::kAdd:
      return old + operand;
    case Combine::kMin:
      return given < present ? operand : old;
    case Combine::kMax:
      return given > present ? operand : old;
    case Combine::kAnd:
      return old & operand;
    case Combine::kOr:
      return old | operand;
    case Combine::kXor:
      return old ^ operand;
    case Combine::kIncrement:
      return present >= given ? 0 : old + 1;
    case Combine::kDecrement:
      return present == 0 || present > given ? operand : old - 1;
    case Combine::kArrive:
      return after_arrival(old, operand);
    default:
      return operand;
  }
}

uint64_t updated(const Warp& warp, const LaneAccess& access, uint32_t lane, uint32_t element,
                 uint64_t old) {
  const Instruction& instruction = *access.instruction;
  const Type type = instruction.operation.type;
  const uint64_t operand = warp.get(instruction.input(1 + element), lane);
  if (instruction.memory.swaps) {
    const bool is_equal = integer_value(old, type) == integer_value(operand, type);
    return is_equal ? warp.get(instruction.input(2), lane) : old;
  }
  if (!type.is_float()) return combined(instruction.operation.combine, type, old, operand);
  return add_floats(old, operand, type, access.space,
                    type == kF32 && access.space == Space::kGlobal);
}

void update(Warp& warp, const CheckedLanes& memory, std::byte* region) {
  const Instruction& instruction = *memory.access.instruction;
  const size_t size = instruction.operation.type.bytes;
  for (const uint32_t lane : each(memory.lanes)) {
    std::byte* data = region + memory.index(lane);
    for (uint32_t element = 0; element < instruction.memory.elements; ++element, data += size) {
      uint64_t old = 0;
      std::memcpy(&old, data, size);
      const uint64_t value = updated(warp, memory.access, lane, element, old);
      std::memcpy(data, &value, size);
      if (!instruction.memory.discards) warp.set(instruction.output(element), lane, old);
    }
  }
}

void run_fence(Warp& warp, const Instruction& instruction, Mask lanes) {
  order_fence(warp, lanes, instruction.memory.order, instruction.memory.scope);
}

}  // namespace

uint64_t reduced(Combine combine, Type type, uint64_t old, uint64_t operand, bool flush) {
  if (!type.is_float()) return combined(combine, type, old, operand);
  if (combine == Combine::kAdd) return add_floats(old, operand, type, Space::kGlobal, flush);
  return extreme_float(old, operand, type, combine == Combine::kMax);
}

Handler atomic_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kUpdate:
      return access_memory<update>;
    case Op::kFence:
      return run_fence;
    case Op::kProxyFence:
      return fence_proxies;
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
