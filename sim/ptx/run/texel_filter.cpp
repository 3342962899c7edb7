// What a fetch makes of its texels: conversion to floats, and the weighted sum.
//
// The filter works in the texels' own precision. So halves give a result that a half can hold, and
// normalized integers one of 16 bits.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "sim/ptx/decode/lanes.hpp"
#include "sim/ptx/run/float_format.hpp"
#include "sim/ptx/run/sampling.hpp"

namespace heddle::sim::ptx {
namespace {

using ChannelKind = TexelFormat::Kind;

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// The bits of a floating-point significand, with the least exponent as frexp gives it.
struct Precision {
  int bits;
  int least_exponent;

  // The worth of the last of those bits in `value`.
  double unit_of(double value) const {
    const int exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1022;
    return power_of_two((std::isfinite(value) ? std::max(exponent, least_exponent) : 0) - bits);
  }
  // Halves go away from zero.
  double rounded(double value) const { return std::round(value / unit_of(value)) * unit_of(value); }
};

constexpr Precision kOfSingle = {24, -125};
constexpr Precision kOfHalf = {11, -13};
constexpr Precision kOfSrgb = {8, -6};
// Beyond a significand's own, this many bits of each texel reach the sum.
constexpr int kGuardBits = 4;

uint32_t float_bits(double value) {
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

double srgb_curve(uint32_t code) {
  const double encoded = code / 255.0;
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

// The hardware's table has eight bits for each code, and one exponent for every eight codes.
double srgb_unit(uint32_t code) {
  return kOfSrgb.unit_of(srgb_curve(code | 7));
}

double from_srgb(uint32_t code) {
  const double unit = srgb_unit(code);
  return std::round(srgb_curve(code) / unit) * unit;
}

uint32_t to_srgb(double value) {
  const double encoded =
      value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
  return std::lround(encoded * 255);
}

// One channel of a texture.
class ChannelReader {
 public:
  ChannelReader(const Texture& texture, uint32_t channel)
      : format_(texture.format),
        type_{format_.kind == ChannelKind::kSigned ? Family::kSigned : Family::kUnsigned,
              format_.channel_bytes},
        channel_(channel),
        border_(texture.sampler.border[channel]),
        // The last of several channels is alpha.
        is_srgb_(texture.sampler.is_srgb && format_.is_normalized && type_.bytes == 1 &&
                 !type_.is_signed() && (channel == 0 || channel + 1 < format_.channels)) {}

  uint32_t unfiltered(const Tap& tap) const {
    const uint32_t bits = bits_of(tap);
    if (!format_.gives_floats()) return static_cast<uint32_t>(integer_value(bits, type_));
    if (format_.kind == ChannelKind::kFloat && type_.bytes == 4) return bits;
    if (format_.kind == ChannelKind::kFloat && (bits & 0x7FFF) > 0x7C00) {
      return (bits & 0x8000) << 16 | 0x7F800000 | (bits & 0x3FF) << 13;
    }
    if (format_.kind == ChannelKind::kFloat || is_srgb_) return float_bits(float_of(tap));
    return float_bits(std::max(static_cast<double>(integer_value(bits, type_)) / greatest(), -1.0));
  }

  uint32_t filtered(std::span<const Tap> taps) const {
    if (format_.kind != ChannelKind::kFloat && !is_srgb_) return float_bits(sum_of_integers(taps));
    const bool is_single = type_.bytes == 4;
    // Most programs sample at the centres of texels.
    if (is_single && taps.size() == 1 && std::isnormal(std::bit_cast<float>(bits_of(taps[0])))) {
      return bits_of(taps[0]);
    }
    double sum = -0.0;
    for (auto first = taps.begin(); first != taps.end();) {
      const auto end =
          std::find_if(first, taps.end(), [&](const Tap& tap) { return tap.pass != first->pass; });
      sum += sum_of_floats({std::exchange(first, end), end});
    }
    if (std::isnan(sum)) return is_single ? 0x7FFFFFFF : 0x7FFFE000;
    if (std::isinf(sum)) return float_bits(sum);
    sum = (is_single ? kOfSingle : kOfHalf).rounded(sum);
    return float_bits(std::abs(sum) < std::numeric_limits<float>::min() ? sum * 0 : sum);
  }

 private:
  double greatest() const { return (1 << (type_.bits() - (type_.is_signed() ? 1 : 0))) - 1; }

  // The border becomes a texel like any other.
  uint32_t bits_of(const Tap& tap) const {
    if (tap.address != 0) return tap.channels[channel_];
    if (format_.kind == ChannelKind::kFloat && type_.bytes == 2) {
      return narrow(border_, kF16, {.rounding = Rounding::kZero});
    }
    if (!format_.is_normalized) return std::bit_cast<uint32_t>(border_);
    const double value =
        std::isnan(border_) ? 0 : std::clamp<double>(border_, type_.is_signed() ? -1 : 0, 1);
    if (is_srgb_) return to_srgb(value);
    const double unit = (greatest() + 1) * (1 << kGuardBits);
    const double size = std::ceil(std::floor(std::abs(value) * unit) / unit * greatest() - 0.5);
    return static_cast<int32_t>(std::copysign(size, value));
  }

  double float_of(const Tap& tap) const {
    if (is_srgb_) return from_srgb(bits_of(tap));
    return type_.bytes == 4 ? widen(bits_of(tap), kF32, true) : widen(bits_of(tap), kF16);
  }

  // The texels are aligned with the largest, and lose what then lies below the guard bits.
  double sum_of_floats(std::span<const Tap> taps) const {
    std::array<double, 4> values{};
    const Precision& precision = type_.bytes == 4 ? kOfSingle : kOfHalf;
    double unit = 0;
    for (size_t index = 0; index < taps.size(); ++index) {
      values[index] = float_of(taps[index]);
      unit = std::max(unit, is_srgb_ ? srgb_unit(bits_of(taps[index]))
                                     : precision.unit_of(values[index]) / (1 << kGuardBits));
    }
    double sum = -0.0;
    for (size_t index = 0; index < taps.size(); ++index) {
      sum += std::trunc(values[index] / unit) * taps[index].weight;
    }
    return sum * unit / kWholeWeight;
  }

  double sum_of_integers(std::span<const Tap> taps) const {
    int64_t sum = 0;
    for (const Tap& tap : taps) {
      sum += static_cast<int64_t>(integer_value(bits_of(tap), type_)) * tap.weight;
    }
    if (!type_.is_signed()) {
      return static_cast<double>(((type_.bytes == 1 ? sum * 257 : sum) + 128) >> 8) / UINT16_MAX;
    }
    // For bytes, this scales 127 * 256 to about 32767.
    sum = type_.bytes == 1 ? sum + (((sum >> 4) * 257 + 1024) >> 11) : (sum + 128) >> 8;
    return std::max(static_cast<double>(sum) / INT16_MAX, -1.0);
  }

  const TexelFormat& format_;
  Type type_;
  uint32_t channel_;
  float border_;
  bool is_srgb_;
};

}  // namespace

Channels filter_texels(const Texture& texture, const TextureForm& form, const Taps& taps) {
  Channels results{};
  if (form.action == TextureForm::Action::kGather) {
    if (form.channel >= texture.format.channels) return results;
    const ChannelReader reader(texture, form.channel);
    for (size_t index = 0; index < taps.count; ++index) {
      results[index] = reader.unfiltered(taps.list[index]);
    }
    return results;
  }
  const bool filters =
      taps.count > 1 || (texture.sampler.interpolates && !form.has_integer_coordinates);
  for (uint32_t channel = 0; channel < texture.format.channels && taps.count != 0; ++channel) {
    const ChannelReader reader(texture, channel);
    results[channel] = filters ? reader.filtered(std::span(taps.list).first(taps.count))
                               : reader.unfiltered(taps.list[0]);
  }
  return results;
}

}  // namespace heddle::sim::ptx
