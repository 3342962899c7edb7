// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

template <class T>
constexpr uint32_t kBits = sizeof(T) * 8;

template <class T, class Operation>
T combine(T a, T b) {
  return Operation()(a, b);
}

template <class Operation>
void combine_predicates(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.set_predicate(instruction.operands[0], lanes,
                     Operation()(warp.predicate(instruction.operands[1]),
                                 warp.predicate(instruction.operands[2])));
}

template <class Operation>
Handler logic_handler(Type type) {
  if (type == kPred) return combine_predicates<Operation>;
  return by_width(type, vectorized<combine<uint32_t, Operation>>(),
                  vectorized<combine<uint64_t, Operation>>());
}

template <class T>
T shift_left(T value, uint32_t amount) {
  return (value << (amount & (kBits<T> - 1))) & (T{0} - T{amount < kBits<T>});
}

template <class T>
T shift_right(T value, uint32_t amount) {
  if constexpr (std::is_signed_v<T>) {
    return value >> std::min(amount, kBits<T> - 1);
  } else {
    return (value >> (amount & (kBits<T> - 1))) & (T{0} - T{amount < kBits<T>});
  }
}

// The lowest `count` bits, or all.
template <class T>
T low_bits(uint32_t count) {
  return shift_left<T>(1, count) - 1;
}

uint32_t amount_of(const Mode& mode, uint32_t amount) {
  return mode.saturate ? std::min(amount, 32U) : amount % 32;
}

uint32_t funnel_shift(const Mode& mode, uint32_t low, uint32_t high, uint32_t amount) {
  const uint64_t both = uint64_t{high} << 32 | low;
  return mode.flag ? both >> amount_of(mode, amount) : both << amount_of(mode, amount) >> 32;
}

uint32_t bit_mask(const Mode& mode, uint32_t start, uint32_t count) {
  return shift_left(low_bits<uint32_t>(amount_of(mode, count)), amount_of(mode, start));
}

uint32_t extend_bits(const Mode& mode, uint32_t value, uint32_t count) {
  const auto kept = low_bits<uint32_t>(amount_of(mode, count));
  const bool is_negative = mode.type.is_signed() && (value & kept & ~(kept >> 1)) != 0;
  return is_negative ? value | ~kept : value & kept;
}

template <class T>
T extract_field(const Mode& mode, T value, uint32_t start, uint32_t count) {
  start &= 0xff;
  count &= 0xff;
  const T kept = low_bits<T>(start < kBits<T> ? std::min(count, kBits<T> - start) : 0);
  const bool is_negative = mode.type.is_signed() && count != 0 &&
                           (value >> std::min(start + count - 1, kBits<T> - 1) & 1) != 0;
  return (shift_right(value, start) & kept) | (is_negative ? ~kept : 0);
}

template <class T>
T insert_field(T field, T value, uint32_t start, uint32_t count) {
  const T replaced = shift_left(low_bits<T>(count & 0xff), start & 0xff);
  return (value & ~replaced) | (shift_left(field, start & 0xff) & replaced);
}

template <class T>
uint32_t population(T value) {
  return std::popcount(value);
}

template <class T>
uint32_t leading_zeros(T value) {
  return std::countl_zero(value);
}

template <class T>
T reverse(T value) {
  uint64_t bits = __builtin_bswap64(value);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return bits >> (64 - kBits<T>);
}

template <class T>
uint32_t find_highest(const Mode& mode, T value) {
  if (mode.type.is_signed() && std::countl_zero(value) == 0) value = ~value;
  if (value == 0) return ~0U;
  return mode.flag ? std::countl_zero(value) : std::bit_width(value) - 1;
}

uint32_t find_nth(uint32_t mask, uint32_t base, int32_t offset) {
  base %= 32;
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (uint32_t place = base; place < 32; place += step) {
    if ((mask >> place & 1) != 0 && (offset -= step) == 0) return place;
  }
  return ~0U;
}

uint32_t look_up_bits(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

// The selectors that .f4e, .b4e, .rc8, .ecl, .ecr and .rc16 stand for, by their low two bits.
constexpr std::array<std::array<uint16_t, 4>, 6> kPermutations = {
    {{0x3210, 0x4321, 0x5432, 0x6543},
     {0x5670, 0x6701, 0x7012, 0x0123},
     {0x0000, 0x1111, 0x2222, 0x3333},
     {0x3210, 0x3211, 0x3222, 0x3333},
     {0x0000, 0x1110, 0x2210, 0x3210},
     {0x1010, 0x3232, 0x1010, 0x3232}}};

uint32_t permute(const Mode& mode, uint32_t low, uint32_t high, uint32_t selectors) {
  if (mode.flag) selectors = kPermutations[mode.variant][selectors & 3];
  const uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int index = 0; index < 4; ++index, selectors >>= 4) {
    const auto byte = static_cast<int8_t>(bytes >> (selectors & 7) * 8);
    result |= uint32_t{static_cast<uint8_t>(selectors & 8 ? byte >> 7 : byte)} << index * 8;
  }
  return result;
}

Type take_word(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && type.bytes >= 4 && !type.packed);
  return type;
}

template <Logic kOperation>
void decode_logic(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Operand first = decoder.input(1, type);
  const Operand second = decoder.input(2, type);
  emit_logic(decoder, kOperation, type, decoder.output(0, type), first, second);
}

void decode_not(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Operand value = decoder.input(1, type);
  emit_logic(decoder, Logic::kXor, type, decoder.output(0, type), value,
             decoder.constant(~0ULL, type));
}

uint32_t is_zero_32(const Mode& mode, uint32_t value) {
  return integer_value(value, mode.type) == 0;
}

uint64_t is_zero_64(uint64_t value) {
  return value == 0;
}

void decode_logical_not(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.simple(by_width(type, lanewise<is_zero_32>(), lanewise<is_zero_64>()), type, {type});
}

// Copies of structures move whole bytes about. Any other shift is arithmetic.
Flow flow_of_shift(const Decoder& decoder) {
  const Term& amount = decoder.term(2);
  return amount.is_number() && amount.value % 8 == 0 ? Flow::kExtract : Flow::kCompute;
}

void decode_shift_left(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.simple(
      by_width(type, vectorized<shift_left<uint32_t>>(), vectorized<shift_left<uint64_t>>()), type,
      {type, kU32}, flow_of_shift(decoder));
}

void decode_shift_right(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.emit(
      by_type(type, {vectorized<shift_right<uint32_t>>(), vectorized<shift_right<int32_t>>(),
                     vectorized<shift_right<uint64_t>>(), vectorized<shift_right<int64_t>>()}),
      {decoder.output(0, type)}, {extended_input(decoder, 1, type), decoder.input(2, kU32)},
      flow_of_shift(decoder));
}

// For `opcode.clamp.b32` and `opcode.wrap.b32`.
Mode& emit_clamped(Decoder& decoder, Handler handler, std::initializer_list<Type> inputs,
                   Flow flow) {
  const Type type = take_word(decoder);
  Decoder::require(type.bytes == 4);
  Mode& mode = decoder.simple(handler, type, inputs, flow).mode;
  mode.saturate = decoder.need_one({".wrap", ".clamp"}) != 0;
  return mode;
}

void decode_funnel_shift(Decoder& decoder) {
  const bool rightwards = decoder.need_one({".l", ".r"}) != 0;
  emit_clamped(decoder, lanewise<funnel_shift>(), {kU32, kU32, kU32}, Flow::kMerge).flag =
      rightwards;
}

void decode_bit_mask(Decoder& decoder) {
  emit_clamped(decoder, lanewise<bit_mask>(), {kU32, kU32}, Flow::kCompute);
}

void decode_extend_bits(Decoder& decoder) {
  emit_clamped(decoder, lanewise<extend_bits>(), {kU32, kU32}, Flow::kExtract);
}

void decode_extract_field(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple(
      by_width(type, lanewise<extract_field<uint32_t>>(), lanewise<extract_field<uint64_t>>()),
      type, {type, kU32, kU32}, Flow::kExtract);
}

void decode_insert_field(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple(
      by_width(type, lanewise<insert_field<uint32_t>>(), lanewise<insert_field<uint64_t>>()), type,
      {type, type, kU32, kU32}, Flow::kMerge);
}

template <auto Narrow, auto Wide>
void decode_count(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple(by_width(type, vectorized<Narrow>(), lanewise<Wide>()), kU32, {type});
}

void decode_reverse(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple(by_width(type, lanewise<reverse<uint32_t>>(), lanewise<reverse<uint64_t>>()), type,
                 {type});
}

void decode_find_highest(Decoder& decoder) {
  const Type type = take_word(decoder);
  const Handler handler =
      by_width(type, lanewise<find_highest<uint32_t>>(), lanewise<find_highest<uint64_t>>());
  decoder.simple(handler, kU32, {type}).mode = {.type = type, .flag = decoder.take(".shiftamt")};
}

void decode_find_nth(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  decoder.simple(lanewise<find_nth>(), kU32, {kU32, kU32, kS32});
}

void decode_look_up_bits(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  decoder.simple(lanewise<look_up_bits>(), kU32, {kU32, kU32, kU32, kU32}, Flow::kMerge);
}

void decode_permute(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  const auto pattern = decoder.take_one({".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"});
  decoder.simple(lanewise<permute>(), kU32, {kU32, kU32, kU32}, Flow::kMerge).mode = {
      .variant = pattern.value_or(0), .flag = pattern.has_value()};
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"and", decode_logic<Logic::kAnd>},
    {"or", decode_logic<Logic::kOr>},
    {"xor", decode_logic<Logic::kXor>},
    {"not", decode_not},
    {"cnot", decode_logical_not},
    {"lop3", decode_look_up_bits},
    {"shl", decode_shift_left},
    {"shr", decode_shift_right},
    {"shf", decode_funnel_shift},
    {"bfe", decode_extract_field},
    {"bfi", decode_insert_field},
    {"bmsk", decode_bit_mask},
    {"szext", decode_extend_bits},
    {"popc", decode_count<population<uint32_t>, population<uint64_t>>},
    {"clz", decode_count<leading_zeros<uint32_t>, leading_zeros<uint64_t>>},
    {"brev", decode_reverse},
    {"bfind", decode_find_highest},
    {"fns", decode_find_nth},
    {"prmt", decode_permute},
});

}  // namespace

void emit_logic(Decoder& decoder, Logic operation, Type type, Operand to, Operand a, Operand b) {
  const std::array handlers = {logic_handler<std::bit_and<>>(type),
                               logic_handler<std::bit_or<>>(type),
                               logic_handler<std::bit_xor<>>(type)};
  constexpr std::array kFlows = {Flow::kAnd, Flow::kOr, Flow::kCompute};
  const auto index = static_cast<size_t>(operation);
  decoder.emit(handlers[index], {to}, {a, b}, kFlows[index]).mode.type = type;
}

std::span<const Opcode> bit_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
