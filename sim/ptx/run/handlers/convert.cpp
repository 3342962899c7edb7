// cvt, between any two of the integer and floating-point types.
#include <algorithm>
#include <cmath>

#include "sim/ptx/run/float_format.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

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

uint64_t from_integer(const Operation& operation, Huge value) {
  if (operation.type.is_integer()) return static_cast<uint64_t>(clamped(value, operation.type));
  double nearest = static_cast<double>(value);
  const auto error = static_cast<double>(value - static_cast<Huge>(nearest));
  if (operation.type != kF64)
    return narrow(round_to_odd(nearest, error), operation.type, operation);
  const bool downwards =
      operation.rounding == Rounding::kDown || (operation.rounding == Rounding::kZero && value > 0);
  if (operation.rounding != Rounding::kNearest && (downwards ? error < 0 : error > 0)) {
    nearest = std::nextafter(nearest, error * INFINITY);
  }
  return narrow(nearest, kF64, operation);
}

uint64_t convert(Operation operation, uint64_t cell) {
  const Type from = operation.source_type;
  if (from.is_integer()) return from_integer(operation, integer_value(cell, from));
  double value = widen(cell, from, operation.flush && from == kF32);
  if (operation.integral) value = to_integral(value, operation.rounding);
  if (operation.type.is_float()) {
    if (std::isnan(value) && (from == kF64 || operation.type == kF64) && !operation.saturate) {
      // Flushing is f32 arithmetic, which has only one NaN.
      if (operation.flush && from == kF32) value = widen(narrow(value, kF32, {}), kF32);
      return convert_nan(value, operation.type);
    }
    operation.flush = operation.flush && operation.type == kF32;
    return narrow(value, operation.type.element(), operation);
  }
  if (std::isnan(value)) {
    const bool gives_zero = from != kF64 && operation.type.bytes != 8;
    return gives_zero ? 0
                      : static_cast<uint64_t>(
                            integer_value(1ULL << (operation.type.bits() - 1), operation.type));
  }
  return static_cast<uint64_t>(
      clamped(static_cast<Huge>(std::clamp(value, -0x1p65, 0x1p65)), operation.type));
}

// With two inputs, the first goes to the upper half of the result.
void run_conversion(Warp& warp, const Instruction& instruction, Mask lanes) {
  const int half = instruction.operation.type.bytes == 1 ? 8 : 16;
  for (const uint32_t lane : each(lanes)) {
    uint64_t result = 0;
    for (const Operand& input : instruction.inputs()) {
      result = result << half | convert(instruction.operation, warp.get(input, lane));
    }
    warp.set(instruction.output(0), lane, result);
  }
}

float unpack_float(const Operation& operation, uint32_t cell) {
  return static_cast<float>(widen(cell >> operation.shift, operation.source_type, operation.flush));
}

// Rounds to ten binary digits after the point, with ties away from zero.
uint32_t to_tensor_float(const Operation& operation, uint32_t bits) {
  constexpr uint32_t kDropped = 0x1fff;
  const auto is_finite = [](uint32_t value) { return std::isfinite(std::bit_cast<float>(value)); };
  const uint32_t result = (is_finite(bits) ? bits + kDropped / 2 + 1 : bits) & ~kDropped;
  return operation.finite && !is_finite(result) ? result - kDropped - 1 : result;
}

uint32_t pack_clamped(const Operation& operation, int32_t high, int32_t low, uint32_t rest) {
  const int32_t ones = (1 << operation.shift) - 1;
  const int32_t least = operation.type.is_signed() ? -(ones + 1) / 2 : 0;
  uint64_t result = rest;
  for (const int32_t value : {high, low}) {
    result = result << operation.shift | (std::clamp(value, least, least + ones) & ones);
  }
  return static_cast<uint32_t>(result);
}

// Null unless the conversion is common enough to have code of its own.
Handler common_conversion(const Operation& operation) {
  const Type to = operation.type;
  const Type from = operation.source_type;
  if (operation.saturate || operation.rectify || operation.finite) return nullptr;
  if (operation.integral) {
    const bool truncates = to == kS32 && from == kF32 && operation.rounding == Rounding::kZero;
    return truncates ? vectorized<truncate_float>() : nullptr;
  }
  if (operation.rounding != Rounding::kNearest) return nullptr;
  if (to == kF32 && from == kF32 && !operation.flush) return vectorized<cast<uint32_t, uint32_t>>();
  if (to == kF32 && from == kBF16 && !operation.flush) return vectorized<widen_brain_float>();
  if (to == kF32 && from == kS32) return vectorized<cast<float, int32_t>>();
  if (to == kF32 && from == kU32) return vectorized<cast<float, uint32_t>>();
  if (to == kF32 && from == kS64) return lanewise<cast<float, int64_t>>();
  if (to == kF32 && from == kU64) return lanewise<cast<float, uint64_t>>();
  if (to == kF64 && from == kS32) return vectorized<cast<double, int32_t>>();
  if (to == kF64 && from == kF32 && !operation.flush) return vectorized<cast<double, float>>();
  if (to == kF32 && from == kF64 && !operation.flush) return vectorized<cast<float, double>>();
  return nullptr;
}

}  // namespace

Handler conversion_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kExtend:
      return extension_handler(operation.type);
    case Op::kConvert:
      if (const Handler handler = common_conversion(operation)) return handler;
      return run_conversion;
    case Op::kUnpackFloat:
      return lanewise<unpack_float>();
    case Op::kToTensorFloat:
      return lanewise<to_tensor_float>();
    case Op::kPackClamped:
      return lanewise<pack_clamped>();
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
