#include "sim/ptx/run/float_format.hpp"

#include <algorithm>
#include <cmath>

namespace heddle::sim::ptx {
namespace {

constexpr FloatFormat kDouble = format_of(kF64);

uint64_t flushed(uint64_t bits, FloatFormat format) {
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

// The bits of a finite magnitude in a narrower format.
uint64_t round_magnitude(uint64_t bits, FloatFormat format, bool to_nearest, bool outwards) {
  const int biased = static_cast<int>(bits >> kDouble.fraction_bits);
  const uint64_t digits =
      bits % kDouble.least_normal() + (biased != 0 ? kDouble.least_normal() : 0);
  const int exponent = biased - kDouble.bias() + format.bias();
  const int dropped =
      std::min(kDouble.fraction_bits - format.fraction_bits + std::max(1 - exponent, 0), 63);
  const uint64_t kept = digits >> dropped;
  const uint64_t rest = digits - (kept << dropped);
  const uint64_t half = uint64_t{1} << (dropped - 1);
  const bool up =
      to_nearest ? rest > half || (rest == half && kept % 2 != 0) : outwards && rest != 0;
  // The leading digit, and a carry out of the fraction, both add one to the exponent.
  const uint64_t result = std::max(exponent - 1, 0) * format.least_normal() + kept + up;
  return std::min(result, format.least_not_finite() - (to_nearest || outwards ? 0 : 1));
}

}  // namespace

double widen(uint64_t bits, Type type, bool flush) {
  const FloatFormat format = format_of(type);
  if (flush) bits = flushed(bits, format);
  if (type.bytes == 8) return std::bit_cast<double>(bits);
  if (type == kTF32) bits = bits >> format.unused_bits << format.unused_bits;
  if (type.bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == kBF16) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  const uint64_t sign = (bits & format.sign()) << (64 - type.bits());
  const uint64_t magnitude = bits % format.sign() << (kDouble.fraction_bits - format.fraction_bits);
  if (bits % format.sign() >= format.least_not_finite()) {
    return std::bit_cast<double>(sign | kDouble.infinity() | magnitude);
  }
  const auto unscaled = static_cast<uint32_t>((sign >> 32) | (magnitude >> 29));
  return double{std::bit_cast<float>(unscaled)} * (type == kE4M3 ? 0x1p120 : 0x1p112);
}

uint64_t narrow(double value, Type type, const Operation& operation) {
  const FloatFormat format = format_of(type);
  if (operation.saturate) value = value > 0 ? std::min(value, 1.0) : 0.0;
  if (operation.rectify && value <= 0) value = 0.0;
  uint64_t bits = std::bit_cast<uint64_t>(value);
  if (type.bytes != 8) {
    if (std::isnan(value)) return (format.sign() - 1) << format.unused_bits;
    const bool negative = std::signbit(value);
    const bool outwards = operation.rounding == (negative ? Rounding::kDown : Rounding::kUp);
    const auto round = [&](double magnitude) {
      return round_magnitude(std::bit_cast<uint64_t>(magnitude), format,
                             operation.rounding == Rounding::kNearest, outwards);
    };
    bits = std::isinf(value) ? format.least_not_finite() : round(std::fabs(value));
    // It is denormal if it would be with all the digits of a normal number.
    if (operation.flush && bits == format.least_normal() &&
        round(std::fabs(value) * 2) < bits * 2) {
      bits = 0;
    }
    if (operation.finite) bits = std::min(bits, format.least_not_finite() - 1);
    if (negative) bits |= format.sign();
  }
  return (operation.flush ? flushed(bits, format) : bits) << format.unused_bits;
}

uint64_t convert_nan(double value, Type type) {
  const FloatFormat format = format_of(type);
  const uint64_t payload = std::bit_cast<uint64_t>(quiet(value)) % kDouble.least_normal();
  return (std::signbit(value) ? format.sign() : 0) | format.infinity() |
         payload >> (kDouble.fraction_bits - format.fraction_bits);
}

double round_to_odd(double rounded, double error) {
  const auto bits = std::bit_cast<uint64_t>(rounded);
  if (!std::isfinite(rounded) || error == 0 || bits % 2 != 0) return rounded;
  return std::bit_cast<double>((error > 0) == (rounded > 0) ? bits + 1 : bits - 1);
}

}  // namespace heddle::sim::ptx
