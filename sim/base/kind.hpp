// The kinds of thing that can be wrong with an execution.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::sim {

enum class Kind : uint8_t {
  // Findings: the program's fault.
  kDeadlock,
  kLivelock,
  kRace,
  kUseAfterFree,
  kOutOfBounds,
  kMisaligned,
  kUninitialized,
  kLeak,
  kSizeOverflow,
  kApiMisuse,
  kBarrierDivergence,
  kCrash,
  // Obstacles: Heddle cannot tell. They make the verdict inconclusive and cannot be ignored.
  kNotModelled,
  kLimit,
  kDiverged,
  kInternal,
};

inline constexpr std::array<std::string_view, 16> kKindNames = {
    "deadlock",           "livelock",      "race",         "use-after-free", "out-of-bounds",
    "misaligned",         "uninitialized", "leak",         "size-overflow",  "api-misuse",
    "barrier-divergence", "crash",         "not-modelled", "limit",          "diverged",
    "internal-error"};

constexpr std::string_view name_of(Kind kind) {
  return kKindNames[static_cast<size_t>(kind)];
}

constexpr bool is_obstacle(Kind kind) {
  return kind >= Kind::kNotModelled;
}

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (size_t index = 0; index < kKindNames.size(); ++index) {
    if (kKindNames[index] == name) return static_cast<Kind>(index);
  }
  return std::nullopt;
}

}  // namespace heddle::sim
