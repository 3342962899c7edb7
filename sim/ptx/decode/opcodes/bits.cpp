// Logic, shifts and bit fields.
#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {
namespace {

// An integer type of 32 or 64 bits.
Type take_word(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && type.bytes >= 4 && !type.packed);
  return type;
}

template <Op kOp>
void decode_logic(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Operand first = decoder.input(1, type);
  const Operand second = decoder.input(2, type);
  emit_logic(decoder, kOp, type, decoder.output(0, type), first, second);
}

void decode_not(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.simple({Op::kNot, type}, type, {type});
}

void decode_is_zero(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.simple({Op::kIsZero, type}, type, {type});
}

// Copies of structures move whole bytes about. Any other shift is arithmetic.
Flow flow_of_shift(const Decoder& decoder) {
  const Term& amount = decoder.term(2);
  return amount.is_number() && amount.value % 8 == 0 ? Flow::kExtract : Flow::kCompute;
}

void decode_shift_left(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.simple({Op::kShiftLeft, type}, type, {type, kU32}, flow_of_shift(decoder));
}

void decode_shift_right(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer());
  decoder.emit({Op::kShiftRight, type}, {decoder.output(0, type)},
               {extended_input(decoder, 1, type), decoder.input(2, kU32)}, flow_of_shift(decoder));
}

// For `opcode.clamp.b32` and `opcode.wrap.b32`.
void emit_clamped(Decoder& decoder, Op op, std::initializer_list<Type> inputs, Flow flow) {
  const Type type = take_word(decoder);
  Decoder::require(type.bytes == 4);
  const bool clamps = decoder.need_one({".wrap", ".clamp"}) != 0;
  decoder.simple({.op = op, .type = type, .saturate = clamps}, type, inputs, flow);
}

void decode_funnel_shift(Decoder& decoder) {
  const Op op = decoder.need_one({".l", ".r"}) == 0 ? Op::kFunnelShiftLeft : Op::kFunnelShiftRight;
  emit_clamped(decoder, op, {kU32, kU32, kU32}, Flow::kMerge);
}

void decode_bit_mask(Decoder& decoder) {
  emit_clamped(decoder, Op::kBitMask, {kU32, kU32}, Flow::kCompute);
}

void decode_extend_field(Decoder& decoder) {
  emit_clamped(decoder, Op::kExtendField, {kU32, kU32}, Flow::kExtract);
}

void decode_extract_field(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple({Op::kExtractField, type}, type, {type, kU32, kU32}, Flow::kExtract);
}

void decode_insert_field(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple({Op::kInsertField, type}, type, {type, type, kU32, kU32}, Flow::kMerge);
}

template <Op kOp>
void decode_count(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple({kOp, type}, kU32, {type});
}

void decode_reverse(Decoder& decoder) {
  const Type type = take_word(decoder);
  decoder.simple({Op::kReverseBits, type}, type, {type});
}

void decode_find_highest(Decoder& decoder) {
  if (decoder.take(".shiftamt")) return decode_count<Op::kFindShiftAmount>(decoder);
  decode_count<Op::kFindHighest>(decoder);
}

void decode_find_nth(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  decoder.simple({Op::kFindNth}, kU32, {kU32, kU32, kS32});
}

void decode_look_up_bits(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  decoder.simple({Op::kLookUpBits}, kU32, {kU32, kU32, kU32, kU32}, Flow::kMerge);
}

void decode_permute(Decoder& decoder) {
  Decoder::require(decoder.take(".b32"));
  Operation permute{Op::kPermute};
  if (const auto mode = decoder.take_one({".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"})) {
    permute.permutation = static_cast<Permutation>(*mode + 1);
  }
  decoder.simple(permute, kU32, {kU32, kU32, kU32}, Flow::kMerge);
}

constexpr auto kBitOpcodes = std::to_array<Opcode>({
    {"and", decode_logic<Op::kAnd>},
    {"or", decode_logic<Op::kOr>},
    {"xor", decode_logic<Op::kXor>},
    {"not", decode_not},
    {"cnot", decode_is_zero},
    {"lop3", decode_look_up_bits},
    {"shl", decode_shift_left},
    {"shr", decode_shift_right},
    {"shf", decode_funnel_shift},
    {"bfe", decode_extract_field},
    {"bfi", decode_insert_field},
    {"bmsk", decode_bit_mask},
    {"szext", decode_extend_field},
    {"popc", decode_count<Op::kPopulationCount>},
    {"clz", decode_count<Op::kLeadingZeros>},
    {"brev", decode_reverse},
    {"bfind", decode_find_highest},
    {"fns", decode_find_nth},
    {"prmt", decode_permute},
});

}  // namespace

void emit_logic(Decoder& decoder, Op op, Type type, Operand to, Operand a, Operand b) {
  const Flow flow = op == Op::kAnd ? Flow::kAnd : op == Op::kOr ? Flow::kOr : Flow::kCompute;
  decoder.emit({op, type}, {to}, {a, b}, flow);
}

std::span<const Opcode> bit_opcodes() {
  return kBitOpcodes;
}

}  // namespace heddle::sim::ptx
