// Between doubles and the bits of PTX's floating-point types.
//
// The narrower types compute in double and are then rounded. That gives the correctly rounded
// result for one addition, multiplication, division or square root, since a double has more than
// twice their digits.
#pragma once

#include <xmmintrin.h>

#include <array>
#include <bit>
#include <cstdint>

#include "sim/ptx/decode/operation.hpp"

namespace heddle::sim::ptx {

struct FloatFormat {
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint64_t sign() const { return uint64_t{1} << (fraction_bits + exponent_bits); }
  constexpr uint64_t least_normal() const { return uint64_t{1} << fraction_bits; }
  constexpr uint64_t infinity() const { return sign() - least_normal(); }
  constexpr uint64_t least_not_finite() const { return has_infinity ? infinity() : sign() - 1; }

  int fraction_bits = 0;
  int exponent_bits = 0;
  int unused_bits = 0;  // Below the fraction. The functions above do not count them.
  bool has_infinity = true;
};

constexpr FloatFormat format_of(Type type) {
  if (type.bytes == 2)
    return type.family == Family::kBrainFloat ? FloatFormat{7, 8} : FloatFormat{10, 5};
  if (type.bytes == 1) return type == kE4M3 ? FloatFormat{3, 4, 0, false} : FloatFormat{2, 5};
  if (type.bytes == 4) return type == kTF32 ? FloatFormat{10, 8, 13} : FloatFormat{23, 8};
  return {52, 11};
}

// `type` is not packed. With `flush`, a denormal number becomes a zero of its sign.
double widen(uint64_t bits, Type type, bool flush = false);
// Applies the operation's rounding, .ftz, .sat, .relu and .satfinite.
uint64_t narrow(double value, Type type, const Operation& operation);

// The quiet form of a NaN.
inline double quiet(double value) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | uint64_t{1} << 51);
}
// A NaN in another type, with its sign and as much of its payload as fits.
uint64_t convert_nan(double value, Type type);

// The odd neighbour of `rounded` + `error`, unless that is a double. Rounding this again to a
// narrower type gives what rounding the exact value would.
double round_to_odd(double rounded, double error);

// Makes the host's arithmetic round another way for a while.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding) : changed_(rounding != Rounding::kNearest) {
    constexpr std::array<unsigned, 4> kModes = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO,
                                                _MM_ROUND_DOWN, _MM_ROUND_UP};
    if (changed_) _mm_setcsr(_MM_MASK_MASK | kModes[static_cast<size_t>(rounding)]);
  }
  ~HostRounding() {
    if (changed_) _mm_setcsr(_MM_MASK_MASK);
  }

 private:
  bool changed_;
};

}  // namespace heddle::sim::ptx
