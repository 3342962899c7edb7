// Integer arithmetic. The low bits of a sum or a product do not depend on the high bits of its
// inputs, so 16-bit forms share the 32-bit handlers.
#include <algorithm>
#include <limits>

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

using Huge = __int128;
enum Part : uint8_t { kLow, kHigh, kWide };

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

int32_t add_saturating(const Mode& mode, int32_t a, int32_t b) {
  return saturated(mode.flag ? int64_t{a} - b : int64_t{a} + b);
}

uint32_t multiply_high_16(const Mode& mode, uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(integer_value(a, mode.type) * integer_value(b, mode.type) >> 16);
}

uint32_t multiply_24(const Mode& mode, uint32_t a, uint32_t b) {
  const Type type{mode.type.family, 3};
  const Huge product = integer_value(a, type) * integer_value(b, type);
  return static_cast<uint32_t>(mode.variant == kHigh ? product >> 16 : product);
}

template <class T>
T sum_of_difference(const Mode& mode, T a, T b, T c) {
  const Huge difference = integer_value(a, mode.type) - integer_value(b, mode.type);
  return c + static_cast<T>(difference < 0 ? -difference : difference);
}

// `variant` is the first byte of `b` that takes part.
uint32_t dot_product(const Mode& mode, uint32_t a, uint32_t b, uint32_t c) {
  for (int index = 0; index < 4 / mode.type.bytes; ++index) {
    c += static_cast<uint32_t>(integer_value(a >> index * mode.type.bits(), mode.type) *
                               integer_value(b >> (mode.variant + index) * 8, mode.source_type));
  }
  return c;
}

// Outputs: the result and the carry. Inputs: two terms and the carry. As on a GPU, a subtraction
// adds the complement, so its carry is set when nothing is borrowed.
void add_with_carry(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Type type{Family::kUnsigned, instruction.mode.type.bytes};
  for (const uint32_t lane : each(lanes)) {
    const uint64_t second = warp.get(instruction.input(1), lane);
    const Huge sum = integer_value(warp.get(instruction.input(0), lane), type) +
                     integer_value(instruction.mode.flag ? ~second : second, type) +
                     (warp.get(instruction.input(2), lane) & 1);
    warp.set(instruction.operands[0], lane, static_cast<uint64_t>(sum));
    warp.set(instruction.operands[1], lane, static_cast<uint64_t>(sum >> type.bits()));
  }
}

Type take_integer(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && !type.packed && type.bytes > 1);
  return type;
}

void emit_sum(Decoder& decoder, Type type, Operand a, Operand b, bool subtracts, bool carries_in) {
  const Operand result = decoder.output(0, type);
  const bool carries_out = decoder.take(".cc");
  Instruction* sum = nullptr;
  if (carries_in || carries_out) {
    sum = &decoder.emit(add_with_carry,
                        {result, carries_out ? decoder.carry() : decoder.temporary(kU32)},
                        {a, b, carries_in ? decoder.carry() : decoder.constant(subtracts, kU32)});
  } else if (type == kS32 && decoder.take(".sat")) {
    sum = &decoder.emit(lanewise<add_saturating>(), {result}, {a, b});
  } else if (subtracts) {
    sum = &decoder.emit(
        by_width(type, vectorized<subtract<uint32_t>>(), vectorized<subtract<uint64_t>>()),
        {result}, {a, b});
  } else {
    sum = &decoder.emit(add_handler(storage_of(type)), {result}, {a, b});
  }
  sum->mode.type = type;
  sum->mode.flag = subtracts;
}

template <bool kSubtracts, bool kCarriesIn>
void decode_add(Decoder& decoder) {
  const Type type = take_integer(decoder);
  const Operand first = decoder.input(1, type);
  emit_sum(decoder, type, first, decoder.input(2, type), kSubtracts, kCarriesIn);
}

Type product_type(Type type, uint8_t part) {
  Decoder::require(part != kWide || type.bytes < 8);
  return {type.family, static_cast<uint8_t>(part == kWide ? type.bytes * 2 : type.bytes)};
}

void emit_product(Decoder& decoder, Operand result, Type type, uint8_t part) {
  Handler handler =
      by_width(type, vectorized<multiply<uint32_t>>(), vectorized<multiply<uint64_t>>());
  if (part == kWide && type.bytes == 4) {
    handler = type.is_signed() ? vectorized<multiply_wide<int32_t, int64_t>>()
                               : vectorized<multiply_wide<uint32_t, uint64_t>>();
  } else if (part == kHigh && type.bytes == 2) {
    handler = lanewise<multiply_high_16>();
  } else if (part == kHigh) {
    handler = by_type(type, {vectorized<multiply_high<uint32_t, uint64_t>>(),
                             vectorized<multiply_high<int32_t, int64_t>>(),
                             lanewise<multiply_high<uint64_t, unsigned __int128>>(),
                             lanewise<multiply_high<int64_t, Huge>>()});
  }
  decoder
      .emit(handler, {result}, {extended_input(decoder, 1, type), extended_input(decoder, 2, type)})
      .mode.type = type;
}

void decode_multiply(Decoder& decoder) {
  const uint8_t part = decoder.need_one({".lo", ".hi", ".wide"});
  const Type type = take_integer(decoder);
  emit_product(decoder, decoder.output(0, product_type(type, part)), type, part);
}

template <bool kCarriesIn>
void decode_multiply_add(Decoder& decoder) {
  const uint8_t part = decoder.need_one({".lo", ".hi", ".wide"});
  const Type type = take_integer(decoder);
  if (part == kLow && !kCarriesIn && !decoder.has(".cc")) {
    decoder.simple(
        by_width(type, vectorized<multiply_add<uint32_t>>(), vectorized<multiply_add<uint64_t>>()),
        type, {type, type, type});
    return;
  }
  const Type wide = product_type(type, part);
  const Operand product = decoder.temporary(wide);
  emit_product(decoder, product, type, part);
  emit_sum(decoder, wide, product, decoder.input(3, wide), false, kCarriesIn);
}

template <bool kAdds>
void decode_multiply_24(Decoder& decoder) {
  const uint8_t part = decoder.need_one({".lo", ".hi"});
  const Type type = take_integer(decoder);
  Decoder::require(type.bytes == 4);
  const Operand product = kAdds ? decoder.temporary(type) : decoder.output(0, type);
  decoder.emit(lanewise<multiply_24>(), {product}, {decoder.input(1, type), decoder.input(2, type)})
      .mode = {.type = type, .variant = part};
  if (kAdds) emit_sum(decoder, type, product, decoder.input(3, type), false, false);
}

void emit_extended(Decoder& decoder, const std::array<Handler, 4>& handlers) {
  const Type type = take_integer(decoder);
  decoder.emit(by_type(type, handlers), {decoder.output(0, type)},
               {extended_input(decoder, 1, type), extended_input(decoder, 2, type)});
}

void decode_divide(Decoder& decoder) {
  emit_extended(decoder, {lanewise<divide<uint32_t>>(), lanewise<divide<int32_t>>(),
                          lanewise<divide<uint64_t>>(), lanewise<divide<int64_t>>()});
}

void decode_remainder(Decoder& decoder) {
  emit_extended(decoder, {lanewise<remainder<uint32_t>>(), lanewise<remainder<int32_t>>(),
                          lanewise<remainder<uint64_t>>(), lanewise<remainder<int64_t>>()});
}

void decode_minimum(Decoder& decoder) {
  emit_extended(decoder, {vectorized<minimum<uint32_t>>(), vectorized<minimum<int32_t>>(),
                          vectorized<minimum<uint64_t>>(), vectorized<minimum<int64_t>>()});
}

void decode_maximum(Decoder& decoder) {
  emit_extended(decoder, {vectorized<maximum<uint32_t>>(), vectorized<maximum<int32_t>>(),
                          vectorized<maximum<uint64_t>>(), vectorized<maximum<int64_t>>()});
}

void decode_negate(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.simple(by_width(type, vectorized<negate<uint32_t>>(), vectorized<negate<uint64_t>>()),
                 type, {type});
}

void decode_absolute(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.emit(by_width(type, vectorized<absolute<uint32_t>>(), lanewise<absolute<uint64_t>>()),
               {decoder.output(0, type)}, {extended_input(decoder, 1, type)});
}

void decode_sum_of_difference(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.simple(by_width(type, lanewise<sum_of_difference<uint32_t>>(),
                          lanewise<sum_of_difference<uint64_t>>()),
                 type, {type, type, type});
}

template <uint8_t kElementBytes>
void decode_dot_product(Decoder& decoder) {
  const uint8_t first_byte = kElementBytes == 2 ? 2 * decoder.need_one({".lo", ".hi"}) : 0;
  const Type left{take_integer(decoder).family, kElementBytes};
  const Type right{take_integer(decoder).family, 1};
  decoder.simple(lanewise<dot_product>(), kU32, {kU32, kU32, kU32}).mode = {
      .type = left, .source_type = right, .variant = first_byte};
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"add", decode_add<false, false>},
    {"addc", decode_add<false, true>},
    {"sub", decode_add<true, false>},
    {"subc", decode_add<true, true>},
    {"mul", decode_multiply},
    {"mad", decode_multiply_add<false>},
    {"madc", decode_multiply_add<true>},
    {"mul24", decode_multiply_24<false>},
    {"mad24", decode_multiply_24<true>},
    {"div", decode_divide},
    {"rem", decode_remainder},
    {"min", decode_minimum},
    {"max", decode_maximum},
    {"neg", decode_negate},
    {"abs", decode_absolute},
    {"sad", decode_sum_of_difference},
    {"dp4a", decode_dot_product<1>},
    {"dp2a", decode_dot_product<2>},
});

}  // namespace

Handler add_handler(Storage storage) {
  return storage == Storage::kWide ? vectorized<add<uint64_t>>() : vectorized<add<uint32_t>>();
}

std::span<const Opcode> integer_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
