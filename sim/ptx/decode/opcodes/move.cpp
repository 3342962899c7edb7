// Moves between registers, conversions between types, and conversions between the addresses of a
// state space and generic ones.
#include <algorithm>

#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {
namespace {

Type part_type(const Term& vector, Type whole) {
  const size_t count = vector.items.size();
  Decoder::require((count == 2 || count == 4) && whole.bytes >= count);
  return {Family::kBits, static_cast<uint8_t>(whole.bytes / count)};
}

void decode_move(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Term& target = decoder.term(0);
  const Term& source = decoder.term(1);
  if (source.form == Term::Form::kVector) {
    std::vector<Operand> parts;
    parts.reserve(source.items.size());
    for (const Term& part : source.items) {
      parts.push_back(decoder.input(part, part_type(source, type)));
    }
    Decoder::require(!parts.empty());
    return emit_pack(decoder, decoder.output(target, type), parts, type);
  }
  const Operand whole = decoder.input(source, type);
  if (target.form != Term::Form::kVector) {
    return decoder.move(decoder.output(target, type), whole, type);
  }
  const Type part = part_type(target, type);
  Operation unpack{Op::kUnpack, type};
  for (const Term& item : target.items) {
    decoder.emit(unpack, {decoder.output(item, part)}, {whole}, Flow::kExtract);
    unpack.shift += part.bits();
  }
}

void emit_integer_cast(Decoder& decoder, Type to, Type from) {
  if (to.bytes < 4 && to.bytes <= from.bytes) {
    // The register may be wider than the type, and then holds its extension.
    const Operand value = decoder.input(1, kU32);
    return emit_extension(decoder, decoder.output(0, to), value, to);
  }
  const Operand value = extended_input(decoder, 1, from);
  if (to.bytes < 4) return emit_extension(decoder, decoder.output(0, to), value, to);
  decoder.move(decoder.output(0, to), value, from);
}

void decode_to_tensor_float(Decoder& decoder) {
  Decoder::require(decoder.take(".f32"));
  const uint8_t rounding = decoder.need_one({".rn", ".rz", ".rna"});
  Operation conversion{.op = Op::kToTensorFloat, .finite = decoder.take(".satfinite")};
  if (rounding != 2) {
    conversion = {.op = Op::kConvert,
                  .type = kTF32,
                  .source_type = kF32,
                  .rounding = Rounding{rounding},
                  .rectify = decoder.take(".relu"),
                  .finite = conversion.finite};
  }
  decoder.simple(conversion, kU32, {kF32});
}

// Two 8-bit floats come from two floats or two halves, or become two halves.
void decode_byte_floats(Decoder& decoder) {
  const auto is_result = [&](std::string_view name) {
    const auto modifiers = decoder.modifiers_left();
    return std::ranges::find(modifiers, name) < std::ranges::find(modifiers, ".f16x2");
  };
  const bool narrows = is_result(".e4m3x2") || is_result(".e5m2x2");
  const Type byte = decoder.need_one({".e4m3x2", ".e5m2x2"}) == 0 ? kE4M3 : kE5M2;
  const Type other = decoder.take_type();
  Decoder::require(decoder.take(".rn") && (!narrows || decoder.take(".satfinite")));
  const Operation conversion{.op = Op::kConvert,
                             .type = narrows ? byte : other,
                             .source_type = kF32,
                             .rectify = decoder.take(".relu"),
                             .finite = narrows};
  if (other == kF32) return decoder.simple(conversion, kU16, {kF32, kF32});
  Decoder::require(other.packed && other.element() == kF16);
  const Operand pair = decoder.input(1, kU32);
  const Operand high = decoder.temporary(kF32);
  const Operand low = decoder.temporary(kF32);
  Operation unpack{.op = Op::kUnpackFloat, .type = kF32, .source_type = narrows ? kF16 : byte};
  decoder.emit(unpack, {low}, {pair});
  unpack.shift = unpack.source_type.bits();
  decoder.emit(unpack, {high}, {pair});
  decoder.emit(conversion, {decoder.output(0, kU32)}, {high, low});
}

void decode_packing(Decoder& decoder) {
  const uint8_t choice =
      decoder.need_one({".u2", ".s2", ".u4", ".s4", ".u8", ".s8", ".u16", ".s16"});
  const auto bits = static_cast<uint8_t>(2 << choice / 2);
  Decoder::require(decoder.take(".sat") && decoder.take(".s32"));
  Decoder::require(bits == 16 || decoder.take(".b32"));
  const Operand rest = bits == 16 ? decoder.constant(0, kU32) : decoder.input(3, kU32);
  decoder.emit({.op = Op::kPackClamped, .type = choice % 2 == 0 ? kU32 : kS32, .shift = bits},
               {decoder.output(0, kU32)}, {decoder.input(1, kS32), decoder.input(2, kS32), rest},
               Flow::kMerge);
}

void decode_conversion(Decoder& decoder) {
  if (decoder.take(".tf32")) return decode_to_tensor_float(decoder);
  if (decoder.take(".pack")) return decode_packing(decoder);
  if (decoder.has(".e4m3x2") || decoder.has(".e5m2x2")) return decode_byte_floats(decoder);
  Operation conversion = take_float_modifiers(decoder, Op::kConvert);
  if (const auto rounding = decoder.take_one({".rni", ".rzi", ".rmi", ".rpi"})) {
    conversion.rounding = Rounding{*rounding};
    conversion.integral = true;
  }
  const Type to = conversion.type = decoder.take_type();
  const Type from = conversion.source_type = decoder.take_type();
  Decoder::require(to != kPred && from != kPred && !from.packed && (!to.packed || from == kF32));
  if (to.is_integer() && from.is_integer() && !conversion.saturate) {
    return emit_integer_cast(decoder, to, from);
  }
  if (to.packed) return decoder.simple(conversion, to, {from, from});
  decoder.simple(conversion, to, {from});
}

// 0 stands for global memory.
Address window_of(Space space) {
  if (space == Space::kShared) return kSharedWindow;
  if (space == Space::kLocal) return kLocalWindow;
  return space == Space::kParameter ? kParameterWindow : 0;
}

void decode_convert_address(Decoder& decoder) {
  const bool from_generic = decoder.take(".to");
  const Space space = decoder.take_space();
  const Type type = decoder.take_type();
  if (space != Space::kShared && space != Space::kLocal) {
    const Operand address = decoder.input(1, type);
    return decoder.move(decoder.output(0, type), address, type);
  }
  const Operand address = decoder.input(1, from_generic ? kU64 : kU32);
  decoder.emit({from_generic ? Op::kFromGeneric : Op::kToGeneric, kU64}, {decoder.output(0, kU64)},
               {address, decoder.constant(window_of(space), kU64)}, Flow::kExtract);
}

void decode_is_space(Decoder& decoder) {
  const bool is_own_block = decoder.has(".shared") || decoder.has(".shared::cta");
  const uint8_t bits = is_own_block ? kSharedOffsetBits : 32;
  const Space space = decoder.take_space();
  Decoder::require(space != Space::kConstant);
  decoder.emit({.op = Op::kIsInWindow, .type = kU64, .shift = bits}, {decoder.output(0, kPred)},
               {decoder.input(1, kU64), decoder.constant(window_of(space), kU64)});
}

constexpr auto kMoveOpcodes = std::to_array<Opcode>({
    {"mov", decode_move},
    {"cvt", decode_conversion},
    {"cvta", decode_convert_address},
    {"isspacep", decode_is_space},
});

}  // namespace

void emit_extension(Decoder& decoder, Operand to, Operand from, Type type) {
  decoder.emit({Op::kExtend, type}, {to}, {from}, Flow::kExtract);
}

Operand extended_input(Decoder& decoder, size_t index, Type type) {
  const Term& term = decoder.term(index);
  if (type.bytes >= 4) return decoder.input(term, type);
  if (term.is_number()) {
    return decoder.constant(static_cast<uint64_t>(integer_value(term.value, type)), type);
  }
  const Operand result = decoder.temporary(type);
  emit_extension(decoder, result, decoder.input(term, type), type);
  return result;
}

void emit_pack(Decoder& decoder, Operand to, std::span<const Operand> parts, Type whole) {
  decoder.emit({Op::kPack, whole}, std::span(&to, 1), parts, Flow::kMerge);
}

std::span<const Opcode> move_opcodes() {
  return kMoveOpcodes;
}

}  // namespace heddle::sim::ptx
