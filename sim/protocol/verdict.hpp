// Verdicts: their names, and how several make one.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "heddle/report.hpp"

namespace heddle::sim {

inline constexpr std::array<std::string_view, 4> kVerdictNames = {"pass", "fail", "inconclusive",
                                                                  "skipped"};

constexpr std::string_view name_of(Verdict verdict) {
  return kVerdictNames[static_cast<size_t>(verdict)];
}

constexpr std::optional<Verdict> verdict_named(std::string_view name) {
  for (size_t index = 0; index < kVerdictNames.size(); ++index) {
    if (kVerdictNames[index] == name) return static_cast<Verdict>(index);
  }
  return std::nullopt;
}

// A finding stands even if something else could not be judged.
inline Verdict verdict_of(const Report& report) {
  if (!report.findings.empty()) return Verdict::kFail;
  return report.obstacles.empty() ? Verdict::kPass : Verdict::kInconclusive;
}

}  // namespace heddle::sim
