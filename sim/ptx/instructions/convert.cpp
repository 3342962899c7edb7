// cvt, between any two of the integer and floating-point types.
#include <algorithm>
#include <cmath>

#include "sim/ptx/instructions/float_format.hpp"
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

using Huge = __int128;

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

template <class Wide, class Narrow>
Wide extend(Wide value) {
  return static_cast<Narrow>(value);
}

Handler extension_handler(Type type) {
  if (type.bytes == 1) {
    return type.is_signed() ? vectorized<extend<int32_t, int8_t>>()
                            : vectorized<extend<uint32_t, uint8_t>>();
  }
  return type.is_signed() ? vectorized<extend<int32_t, int16_t>>()
                          : vectorized<extend<uint32_t, uint16_t>>();
}

uint32_t widen_brain_float(uint32_t bits) {
  return bits << 16;
}

int32_t truncate_float(float value) {
  const auto inside = static_cast<int32_t>(std::fabs(value) < 0x1p31F ? value : 0.0F);
  return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : inside;
}

Huge clamped(Huge value, Type type) {
  const Huge limit = Huge{1} << (type.is_signed() ? type.bits() - 1 : type.bits());
  return std::clamp<Huge>(value, type.is_signed() ? -limit : 0, limit - 1);
}

double to_integral(double value, Rounding rounding) {
  if (rounding == Rounding::kNearest) return std::nearbyint(value);
  if (rounding == Rounding::kZero) return std::trunc(value);
  return rounding == Rounding::kDown ? std::floor(value) : std::ceil(value);
}

uint64_t from_integer(const Mode& mode, Huge value) {
  if (mode.type.is_integer()) return static_cast<uint64_t>(clamped(value, mode.type));
  double nearest = static_cast<double>(value);
  const auto error = static_cast<double>(value - static_cast<Huge>(nearest));
  if (mode.type != kF64) return narrow(round_to_odd(nearest, error), mode.type, mode);
  const bool downwards =
      mode.rounding == Rounding::kDown || (mode.rounding == Rounding::kZero && value > 0);
  if (mode.rounding != Rounding::kNearest && (downwards ? error < 0 : error > 0)) {
    nearest = std::nextafter(nearest, error * INFINITY);
  }
  return narrow(nearest, kF64, mode);
}

uint64_t convert(Mode mode, uint64_t cell) {
  const Type from = mode.source_type;
  if (from.is_integer()) return from_integer(mode, integer_value(cell, from));
  double value = widen(cell, from, mode.flush && from == kF32);
  if (mode.integral) value = to_integral(value, mode.rounding);
  if (mode.type.is_float()) {
    if (std::isnan(value) && (from == kF64 || mode.type == kF64) && !mode.saturate) {
      // Flushing is f32 arithmetic, which has only one NaN.
      if (mode.flush && from == kF32) value = widen(narrow(value, kF32, {}), kF32);
      return convert_nan(value, mode.type);
    }
    mode.flush = mode.flush && mode.type == kF32;
    return narrow(value, mode.type.element(), mode);
  }
  if (std::isnan(value)) {
    const bool gives_zero = from != kF64 && mode.type.bytes != 8;
    return gives_zero
               ? 0
               : static_cast<uint64_t>(integer_value(1ULL << (mode.type.bits() - 1), mode.type));
  }
  return static_cast<uint64_t>(
      clamped(static_cast<Huge>(std::clamp(value, -0x1p65, 0x1p65)), mode.type));
}

// With two inputs, the first goes to the upper half of the result.
void run_conversion(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) {
    uint64_t result = 0;
    for (const Operand& input : instruction.inputs()) {
      result = result << 16 | convert(instruction.mode, warp.get(input, lane));
    }
    warp.set(instruction.operands[0], lane, result);
  }
}

float half_as_float(const Mode& mode, uint32_t cell) {
  return static_cast<float>(widen(cell >> mode.variant * 16, mode.source_type, mode.flush));
}

// To ten digits after the point, with ties away from zero.
uint32_t to_tensor_float(uint32_t bits) {
  constexpr uint32_t kDropped = 0x1fff;
  return (std::isfinite(std::bit_cast<float>(bits)) ? bits + kDropped / 2 + 1 : bits) & ~kDropped;
}

void emit_integer_cast(Decoder& decoder, Type to, Type from) {
  if (to.bytes < 4 && to.bytes <= from.bytes) {
    // The register may be wider than the type, and then holds its extension.
    const Operand value = decoder.input(1, kU32);
    return emit_extension(decoder, decoder.output(0, to), value, to);
  }
  Operand value = extended_input(decoder, 1, from);
  if (to.bytes < 4) return emit_extension(decoder, decoder.output(0, to), value, to);
  decoder.move(decoder.output(0, to), value, from);
}

Handler vector_conversion(const Mode& mode) {
  const Type to = mode.type;
  const Type from = mode.source_type;
  if (mode.saturate || mode.rectify || mode.finite) return nullptr;
  if (mode.integral) {
    const bool truncates = to == kS32 && from == kF32 && mode.rounding == Rounding::kZero;
    return truncates ? vectorized<truncate_float>() : nullptr;
  }
  if (mode.rounding != Rounding::kNearest) return nullptr;
  if (to == kF32 && from == kF32 && !mode.flush) return vectorized<cast<uint32_t, uint32_t>>();
  if (to == kF32 && from == kBF16 && !mode.flush) return vectorized<widen_brain_float>();
  if (to == kF32 && from == kS32) return vectorized<cast<float, int32_t>>();
  if (to == kF32 && from == kU32) return vectorized<cast<float, uint32_t>>();
  if (to == kF32 && from == kS64) return lanewise<cast<float, int64_t>>();
  if (to == kF32 && from == kU64) return lanewise<cast<float, uint64_t>>();
  if (to == kF64 && from == kS32) return vectorized<cast<double, int32_t>>();
  if (to == kF64 && from == kF32 && !mode.flush) return vectorized<cast<double, float>>();
  if (to == kF32 && from == kF64 && !mode.flush) return vectorized<cast<float, double>>();
  return nullptr;
}

}  // namespace

void emit_extension(Decoder& decoder, Operand to, Operand from, Type type) {
  decoder.emit(extension_handler(type), {to}, {from}, Flow::kExtract);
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

Operand emit_as_float(Decoder& decoder, Operand value, Type type, int half, bool flush) {
  const Operand result = decoder.temporary(kF32);
  decoder.emit(lanewise<half_as_float>(), {result}, {value}).mode = {
      .source_type = type.element(), .variant = static_cast<uint8_t>(half), .flush = flush};
  return result;
}

void decode_conversion(Decoder& decoder) {
  if (decoder.take(".tf32")) {
    Decoder::require(decoder.take(".rna") && decoder.take(".f32"));
    decoder.simple(lanewise<to_tensor_float>(), kU32, {kF32});
    return;
  }
  Mode mode = take_float_mode(decoder);
  if (const auto rounding = decoder.take_one({".rni", ".rzi", ".rmi", ".rpi"})) {
    mode.rounding = Rounding{*rounding};
    mode.integral = true;
  }
  const Type to = mode.type = decoder.take_type();
  const Type from = mode.source_type = decoder.take_type();
  Decoder::require(to != kPred && from != kPred && !from.packed && (!to.packed || from == kF32));
  if (to.is_integer() && from.is_integer() && !mode.saturate) {
    return emit_integer_cast(decoder, to, from);
  }
  const Handler handler = vector_conversion(mode);
  Instruction& instruction = to.packed
                                 ? decoder.simple(run_conversion, to, {from, from})
                                 : decoder.simple(handler ? handler : run_conversion, to, {from});
  instruction.mode = mode;
}

}  // namespace heddle::sim::ptx
