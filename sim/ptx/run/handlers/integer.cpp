// Integer arithmetic. The low bits of a sum or a product do not depend on the high bits of its
// inputs, so 16-bit forms share the 32-bit handlers.
#include <algorithm>

#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

using Huge = __int128;

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <class T> T negate(T a) { return T{0} - a; }
template <class T> T absolute(T a) { return std::make_signed_t<T>(a) < 0 ? T{0} - a : a; }
template <class T> T minimum(T a, T b) { return a < b ? a : b; }
template <class T> T maximum(T a, T b) { return a > b ? a : b; }
template <class T, class Wide> Wide multiply_wide(T a, T b) { return Wide{a} * Wide{b}; }
template <class T, class Wide> T multiply_high(T a, T b) { return Wide{a} * Wide{b} >> sizeof(T) * 8; }
// clang-format on

// PTX leaves division by zero open; these are a GPU's answers.
template <class T>
T divide(T a, T b) {
  if (b == 0) return T(-1);
  return std::is_signed_v<T> && b == T(-1) ? T(0 - std::make_unsigned_t<T>(a)) : a / b;
}

template <class T>
T remainder(T a, T b) {
  if (b == 0) return T(-1);
  return std::is_signed_v<T> && b == T(-1) ? 0 : a % b;
}

int32_t saturated(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

int32_t add_saturating(int32_t a, int32_t b) {
  return saturated(int64_t{a} + b);
}

int32_t subtract_saturating(int32_t a, int32_t b) {
  return saturated(int64_t{a} - b);
}

uint32_t multiply_high_16(const Operation& operation, uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(
      integer_value(a, operation.type) * integer_value(b, operation.type) >> 16);
}

uint32_t multiply_24(const Operation& operation, uint32_t a, uint32_t b) {
  const Type type{operation.type.family, 3};
  const Huge product = integer_value(a, type) * integer_value(b, type);
  return static_cast<uint32_t>(product >> operation.shift);
}

template <class T>
T add_difference(const Operation& operation, T a, T b, T c) {
  const Huge difference = integer_value(a, operation.type) - integer_value(b, operation.type);
  return c + static_cast<T>(difference < 0 ? -difference : difference);
}

uint32_t dot_product(const Operation& operation, uint32_t a, uint32_t b, uint32_t c) {
  for (int index = 0; index < 4 / operation.type.bytes; ++index) {
    c += static_cast<uint32_t>(
        integer_value(a >> index * operation.type.bits(), operation.type) *
        integer_value(b >> (operation.shift + index * 8), operation.source_type));
  }
  return c;
}

// As on a GPU, a subtraction adds the complement, so its carry is set when nothing is borrowed.
void add_with_carry(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Type type{Family::kUnsigned, instruction.operation.type.bytes};
  const bool subtracts = instruction.operation.op == Op::kSubtractWithCarry;
  for (const uint32_t lane : each(lanes)) {
    const uint64_t second = warp.get(instruction.input(1), lane);
    const Huge sum = integer_value(warp.get(instruction.input(0), lane), type) +
                     integer_value(subtracts ? ~second : second, type) +
                     (warp.get(instruction.input(2), lane) & 1);
    warp.set(instruction.output(0), lane, static_cast<uint64_t>(sum));
    warp.set(instruction.output(1), lane, static_cast<uint64_t>(sum >> type.bits()));
  }
}

Handler high_product_handler(Type type) {
  if (type.bytes == 2) return lanewise<multiply_high_16>();
  return by_type(type, {vectorized<multiply_high<uint32_t, uint64_t>>(),
                        vectorized<multiply_high<int32_t, int64_t>>(),
                        lanewise<multiply_high<uint64_t, unsigned __int128>>(),
                        lanewise<multiply_high<int64_t, Huge>>()});
}

Handler wide_product_handler(Type type) {
  if (type.bytes == 2) return vectorized<multiply<uint32_t>>();
  return type.is_signed() ? vectorized<multiply_wide<int32_t, int64_t>>()
                          : vectorized<multiply_wide<uint32_t, uint64_t>>();
}

}  // namespace

Handler integer_handler(const Operation& operation) {
  const Type type = operation.type;
  switch (operation.op) {
    case Op::kAdd:
      if (operation.saturate) return lanewise<add_saturating>();
      return by_width(type, vectorized<add<uint32_t>>(), vectorized<add<uint64_t>>());
    case Op::kSubtract:
      if (operation.saturate) return lanewise<subtract_saturating>();
      return by_width(type, vectorized<subtract<uint32_t>>(), vectorized<subtract<uint64_t>>());
    case Op::kAddWithCarry:
    case Op::kSubtractWithCarry:
      return add_with_carry;
    case Op::kMultiply:
      return by_width(type, vectorized<multiply<uint32_t>>(), vectorized<multiply<uint64_t>>());
    case Op::kMultiplyHigh:
      return high_product_handler(type);
    case Op::kMultiplyWide:
      return wide_product_handler(type);
    case Op::kMultiplyAdd:
      return by_width(type, vectorized<multiply_add<uint32_t>>(),
                      vectorized<multiply_add<uint64_t>>());
    case Op::kMultiply24:
      return lanewise<multiply_24>();
    case Op::kDivide:
      return by_type(type, {lanewise<divide<uint32_t>>(), lanewise<divide<int32_t>>(),
                            lanewise<divide<uint64_t>>(), lanewise<divide<int64_t>>()});
    case Op::kRemainder:
      return by_type(type, {lanewise<remainder<uint32_t>>(), lanewise<remainder<int32_t>>(),
                            lanewise<remainder<uint64_t>>(), lanewise<remainder<int64_t>>()});
    case Op::kMinimum:
      return by_type(type, {vectorized<minimum<uint32_t>>(), vectorized<minimum<int32_t>>(),
                            vectorized<minimum<uint64_t>>(), vectorized<minimum<int64_t>>()});
    case Op::kMaximum:
      return by_type(type, {vectorized<maximum<uint32_t>>(), vectorized<maximum<int32_t>>(),
                            vectorized<maximum<uint64_t>>(), vectorized<maximum<int64_t>>()});
    case Op::kNegate:
      return by_width(type, vectorized<negate<uint32_t>>(), vectorized<negate<uint64_t>>());
    case Op::kAbsolute:
      return by_width(type, vectorized<absolute<uint32_t>>(), lanewise<absolute<uint64_t>>());
    case Op::kAddDifference:
      return by_width(type, lanewise<add_difference<uint32_t>>(),
                      lanewise<add_difference<uint64_t>>());
    case Op::kDotProduct:
      return lanewise<dot_product>();
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
