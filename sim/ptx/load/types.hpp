// PTX's types and state spaces.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace heddle::sim::ptx {

enum class Family : uint8_t {
  kBits,
  kUnsigned,
  kSigned,
  kFloat,
  kBrainFloat,
  kTensorFloat,  // This and the next two are only for conversions and tensor cores.
  kE4M3,
  kE5M2,
  kPredicate
};

struct Type {
  Family family = Family::kBits;
  uint8_t bytes = 4;
  bool packed = false;  // Two 16-bit values side by side.

  constexpr bool is_signed() const { return family == Family::kSigned; }
  constexpr bool is_integer() const { return family <= Family::kSigned; }
  constexpr bool is_float() const {
    return family >= Family::kFloat && family < Family::kPredicate;
  }
  constexpr int bits() const { return bytes * 8; }
  constexpr Type element() const { return packed ? Type{family, 2} : *this; }
  constexpr bool operator==(const Type&) const = default;
};

inline constexpr Type kPred = {Family::kPredicate, 1};
inline constexpr Type kU16 = {Family::kUnsigned, 2};
inline constexpr Type kU32 = {Family::kUnsigned, 4};
inline constexpr Type kU64 = {Family::kUnsigned, 8};
inline constexpr Type kS32 = {Family::kSigned, 4};
inline constexpr Type kS64 = {Family::kSigned, 8};
inline constexpr Type kF16 = {Family::kFloat, 2};
inline constexpr Type kF32 = {Family::kFloat, 4};
inline constexpr Type kF64 = {Family::kFloat, 8};
inline constexpr Type kBF16 = {Family::kBrainFloat, 2};
inline constexpr Type kTF32 = {Family::kTensorFloat, 4};
inline constexpr Type kE4M3 = {Family::kE4M3, 1};
inline constexpr Type kE5M2 = {Family::kE5M2, 1};

template <class Value, size_t Count>
using Names = std::array<std::pair<std::string_view, Value>, Count>;

template <class Value, size_t Count>
constexpr std::optional<Value> named(const Names<Value, Count>& names, std::string_view name) {
  for (const auto& [spelling, value] : names) {
    if (spelling == name) return value;
  }
  return std::nullopt;
}

inline constexpr Names<Type, 22> kTypeNames = {{
    {".b32", {Family::kBits, 4}},
    {".b64", {Family::kBits, 8}},
    {".u32", kU32},
    {".s32", kS32},
    {".u64", kU64},
    {".s64", kS64},
    {".f32", kF32},
    {".f64", kF64},
    {".pred", kPred},
    {".b8", {Family::kBits, 1}},
    {".b16", {Family::kBits, 2}},
    {".b128", {Family::kBits, 16}},
    {".u8", {Family::kUnsigned, 1}},
    {".u16", kU16},
    {".s8", {Family::kSigned, 1}},
    {".s16", {Family::kSigned, 2}},
    {".f16", kF16},
    {".bf16", kBF16},
    {".f16x2", {Family::kFloat, 4, true}},
    {".bf16x2", {Family::kBrainFloat, 4, true}},
    {".u16x2", {Family::kUnsigned, 4, true}},
    {".s16x2", {Family::kSigned, 4, true}},
}};

enum class Space : uint8_t { kGeneric, kGlobal, kConstant, kShared, kLocal, kParameter, kRegister };

inline constexpr Names<Space, 10> kSpaceNames = {{
    {".global", Space::kGlobal},
    {".const", Space::kConstant},
    {".shared", Space::kShared},
    {".shared::cta", Space::kShared},
    {".shared::cluster", Space::kShared},  // See address_windows.hpp.
    {".local", Space::kLocal},
    {".param", Space::kParameter},
    {".param::entry", Space::kParameter},
    {".param::func", Space::kParameter},
    {".reg", Space::kRegister},
}};

}  // namespace heddle::sim::ptx
