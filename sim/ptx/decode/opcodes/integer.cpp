// Integer arithmetic.
#include "sim/ptx/decode/opcodes/common.hpp"
#include "sim/ptx/decode/video.hpp"

namespace heddle::sim::ptx {
namespace {

Type take_integer(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && !type.packed && type.bytes > 1);
  return type;
}

// `op` is kAdd or kSubtract. The result goes to the statement's first operand.
void emit_sum(Decoder& decoder, Op op, Type type, Operand a, Operand b, bool carries_in) {
  const Operand result = decoder.output(0, type);
  const bool carries_out = decoder.take(".cc");
  if (carries_in || carries_out) {
    const bool subtracts = op == Op::kSubtract;
    decoder.emit({subtracts ? Op::kSubtractWithCarry : Op::kAddWithCarry, type},
                 {result, carries_out ? decoder.carry() : decoder.temporary(kU32)},
                 {a, b, carries_in ? decoder.carry() : decoder.constant(subtracts, kU32)});
    return;
  }
  decoder.emit({.op = op, .type = type, .saturate = type == kS32 && decoder.take(".sat")}, {result},
               {a, b});
}

template <Op kOp, bool kCarriesIn>
void decode_sum(Decoder& decoder) {
  const Type type = take_integer(decoder);
  const Operand first = decoder.input(1, type);
  emit_sum(decoder, kOp, type, first, decoder.input(2, type), kCarriesIn);
}

void decode_add(Decoder& decoder) {
  if (!decoder.peek_type().packed) return decode_sum<Op::kAdd, false>(decoder);
  const Type type = decoder.take_type();
  emit_on_halves(decoder, VideoForm::Function::kAdd, type, decoder.output(0, type),
                 decoder.input(1, type), decoder.input(2, type));
}

Operation take_product(Decoder& decoder) {
  constexpr std::array kParts = {Op::kMultiply, Op::kMultiplyHigh, Op::kMultiplyWide};
  const Op op = kParts[decoder.need_one({".lo", ".hi", ".wide"})];
  const Type type = take_integer(decoder);
  Decoder::require(op != Op::kMultiplyWide || type.bytes < 8);
  return {op, type};
}

Type result_type(const Operation& product) {
  Type type = product.type;
  if (product.op == Op::kMultiplyWide) type.bytes *= 2;
  return type;
}

// For an operation on operands 1 and 2 whose result depends on their high bits.
void emit_on_extended(Decoder& decoder, const Operation& operation, Operand result) {
  decoder.emit(
      operation, {result},
      {extended_input(decoder, 1, operation.type), extended_input(decoder, 2, operation.type)});
}

void decode_multiply(Decoder& decoder) {
  const Operation product = take_product(decoder);
  emit_on_extended(decoder, product, decoder.output(0, result_type(product)));
}

template <bool kCarriesIn>
void decode_multiply_add(Decoder& decoder) {
  const Operation product = take_product(decoder);
  const Type type = result_type(product);
  if (product.op == Op::kMultiply && !kCarriesIn && !decoder.has(".cc")) {
    return decoder.simple({Op::kMultiplyAdd, type}, type, {type, type, type});
  }
  const Operand term = decoder.temporary(type);
  emit_on_extended(decoder, product, term);
  emit_sum(decoder, Op::kAdd, type, term, decoder.input(3, type), kCarriesIn);
}

template <bool kAdds>
void decode_multiply_24(Decoder& decoder) {
  const uint8_t shift = 16 * decoder.need_one({".lo", ".hi"});
  const Type type = take_integer(decoder);
  Decoder::require(type.bytes == 4);
  const Operand product = kAdds ? decoder.temporary(type) : decoder.output(0, type);
  decoder.emit({.op = Op::kMultiply24, .type = type, .shift = shift}, {product},
               {decoder.input(1, type), decoder.input(2, type)});
  if (kAdds) emit_sum(decoder, Op::kAdd, type, product, decoder.input(3, type), false);
}

template <Op kOp>
void decode_integer_pair(Decoder& decoder) {
  const Type type = take_integer(decoder);
  emit_on_extended(decoder, {kOp, type}, decoder.output(0, type));
}

template <Op kOp>
void decode_integer_extreme(Decoder& decoder) {
  const bool rectifies = decoder.take(".relu");
  if (!rectifies && !decoder.peek_type().packed) return decode_integer_pair<kOp>(decoder);
  const Type type = decoder.take_type();
  Decoder::require(type.bytes == 4 && (type.is_signed() || !rectifies));
  const auto emit = [&](Op op, Operand result, Operand first, Operand second) {
    using enum VideoForm::Function;
    if (type.packed) {
      emit_on_halves(decoder, op == Op::kMinimum ? kMinimum : kMaximum, type, result, first,
                     second);
    } else {
      decoder.emit({op, type}, {result}, {first, second});
    }
  };
  const Operand result = decoder.output(0, type);
  emit(kOp, result, decoder.input(1, type), decoder.input(2, type));
  if (rectifies) emit(Op::kMaximum, result, result, decoder.constant(0, type));
}

void decode_negate(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.simple({Op::kNegate, type}, type, {type});
}

void decode_absolute(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.emit({Op::kAbsolute, type}, {decoder.output(0, type)},
               {extended_input(decoder, 1, type)});
}

void decode_add_difference(Decoder& decoder) {
  const Type type = take_integer(decoder);
  decoder.simple({Op::kAddDifference, type}, type, {type, type, type});
}

template <uint8_t kElementBytes>
void decode_dot_product(Decoder& decoder) {
  const uint8_t shift = kElementBytes == 2 ? 16 * decoder.need_one({".lo", ".hi"}) : 0;
  const Type left{take_integer(decoder).family, kElementBytes};
  const Type right{take_integer(decoder).family, 1};
  decoder.simple({.op = Op::kDotProduct, .type = left, .source_type = right, .shift = shift}, kU32,
                 {kU32, kU32, kU32});
}

constexpr auto kIntegerOpcodes = std::to_array<Opcode>({
    {"add", decode_add},
    {"addc", decode_sum<Op::kAdd, true>},
    {"sub", decode_sum<Op::kSubtract, false>},
    {"subc", decode_sum<Op::kSubtract, true>},
    {"mul", decode_multiply},
    {"mad", decode_multiply_add<false>},
    {"madc", decode_multiply_add<true>},
    {"mul24", decode_multiply_24<false>},
    {"mad24", decode_multiply_24<true>},
    {"div", decode_integer_pair<Op::kDivide>},
    {"rem", decode_integer_pair<Op::kRemainder>},
    {"min", decode_integer_extreme<Op::kMinimum>},
    {"max", decode_integer_extreme<Op::kMaximum>},
    {"neg", decode_negate},
    {"abs", decode_absolute},
    {"sad", decode_add_difference},
    {"dp4a", decode_dot_product<1>},
    {"dp2a", decode_dot_product<2>},
});

}  // namespace

std::span<const Opcode> integer_opcodes() {
  return kIntegerOpcodes;
}

}  // namespace heddle::sim::ptx
