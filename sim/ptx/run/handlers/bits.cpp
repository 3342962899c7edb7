// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

template <class T>
constexpr uint32_t kBits = sizeof(T) * 8;

template <class T, class Logic>
T combine(T a, T b) {
  return Logic()(a, b);
}

template <class Logic>
void combine_predicates(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.set_predicate(
      instruction.output(0), lanes,
      Logic()(warp.predicate(instruction.input(0)), warp.predicate(instruction.input(1))));
}

template <class Logic>
Handler logic_handler(Type type) {
  if (type == kPred) return combine_predicates<Logic>;
  return by_width(type, vectorized<combine<uint32_t, Logic>>(),
                  vectorized<combine<uint64_t, Logic>>());
}

template <class T>
T complement(T value) {
  return ~value;
}

void complement_predicate(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.set_predicate(instruction.output(0), lanes, ~warp.predicate(instruction.input(0)));
}

uint32_t is_zero_32(const Operation& operation, uint32_t value) {
  return integer_value(value, operation.type) == 0;
}

uint64_t is_zero_64(uint64_t value) {
  return value == 0;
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

uint32_t amount_of(const Operation& operation, uint32_t amount) {
  return operation.saturate ? std::min(amount, 32U) : amount % 32;
}

uint32_t funnel_shift(const Operation& operation, uint32_t low, uint32_t high, uint32_t amount) {
  const uint64_t both = uint64_t{high} << 32 | low;
  return operation.op == Op::kFunnelShiftRight ? both >> amount_of(operation, amount)
                                               : both << amount_of(operation, amount) >> 32;
}

uint32_t bit_mask(const Operation& operation, uint32_t start, uint32_t count) {
  return shift_left(low_bits<uint32_t>(amount_of(operation, count)), amount_of(operation, start));
}

uint32_t extend_field(const Operation& operation, uint32_t value, uint32_t count) {
  const auto kept = low_bits<uint32_t>(amount_of(operation, count));
  const bool is_negative = operation.type.is_signed() && (value & kept & ~(kept >> 1)) != 0;
  return is_negative ? value | ~kept : value & kept;
}

template <class T>
T extract_field(const Operation& operation, T value, uint32_t start, uint32_t count) {
  start &= 0xff;
  count &= 0xff;
  const T kept = low_bits<T>(start < kBits<T> ? std::min(count, kBits<T> - start) : 0);
  const bool is_negative = operation.type.is_signed() && count != 0 &&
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
uint32_t find_highest(const Operation& operation, T value) {
  if (operation.type.is_signed() && std::countl_zero(value) == 0) value = ~value;
  if (value == 0) return ~0U;
  return operation.op == Op::kFindShiftAmount ? std::countl_zero(value) : std::bit_width(value) - 1;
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

uint32_t permute(const Operation& operation, uint32_t low, uint32_t high, uint32_t selectors) {
  if (operation.permutation != Permutation::kBySelectors) {
    selectors = kPermutations[static_cast<size_t>(operation.permutation) - 1][selectors & 3];
  }
  const uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int index = 0; index < 4; ++index, selectors >>= 4) {
    const auto byte = static_cast<int8_t>(bytes >> (selectors & 7) * 8);
    result |= uint32_t{static_cast<uint8_t>(selectors & 8 ? byte >> 7 : byte)} << index * 8;
  }
  return result;
}

}  // namespace

Handler bit_handler(const Operation& operation) {
  const Type type = operation.type;
  switch (operation.op) {
    case Op::kAnd:
      return logic_handler<std::bit_and<>>(type);
    case Op::kOr:
      return logic_handler<std::bit_or<>>(type);
    case Op::kXor:
      return logic_handler<std::bit_xor<>>(type);
    case Op::kNot:
      if (type == kPred) return complement_predicate;
      return by_width(type, vectorized<complement<uint32_t>>(), vectorized<complement<uint64_t>>());
    case Op::kIsZero:
      return by_width(type, lanewise<is_zero_32>(), lanewise<is_zero_64>());
    case Op::kLookUpBits:
      return lanewise<look_up_bits>();
    case Op::kShiftLeft:
      return by_width(type, vectorized<shift_left<uint32_t>>(), vectorized<shift_left<uint64_t>>());
    case Op::kShiftRight:
      return by_type(type,
                     {vectorized<shift_right<uint32_t>>(), vectorized<shift_right<int32_t>>(),
                      vectorized<shift_right<uint64_t>>(), vectorized<shift_right<int64_t>>()});
    case Op::kFunnelShiftLeft:
    case Op::kFunnelShiftRight:
      return lanewise<funnel_shift>();
    case Op::kExtractField:
      return by_width(type, lanewise<extract_field<uint32_t>>(),
                      lanewise<extract_field<uint64_t>>());
    case Op::kInsertField:
      return by_width(type, lanewise<insert_field<uint32_t>>(), lanewise<insert_field<uint64_t>>());
    case Op::kBitMask:
      return lanewise<bit_mask>();
    case Op::kExtendField:
      return lanewise<extend_field>();
    case Op::kPopulationCount:
      return by_width(type, vectorized<population<uint32_t>>(), lanewise<population<uint64_t>>());
    case Op::kLeadingZeros:
      return by_width(type, vectorized<leading_zeros<uint32_t>>(),
                      lanewise<leading_zeros<uint64_t>>());
    case Op::kReverseBits:
      return by_width(type, lanewise<reverse<uint32_t>>(), lanewise<reverse<uint64_t>>());
    case Op::kFindHighest:
    case Op::kFindShiftAmount:
      return by_width(type, lanewise<find_highest<uint32_t>>(), lanewise<find_highest<uint64_t>>());
    case Op::kFindNth:
      return lanewise<find_nth>();
    case Op::kPermute:
      return lanewise<permute>();
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
