// Verdicts: their names, and how a report's findings and obstacles make one.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "heddle/report.hpp"
#include "sim/protocol/causes.hpp"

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

// For a finding that this release made. One that was read from a file may be of an unknown kind.
inline Kind kind_of(const Finding& finding) {
  return kind_named(finding.kind).value();
}

// A finding stands even if something else could not be judged.
inline Verdict verdict_of(const Report& report) {
  if (!report.findings.empty()) return Verdict::kFail;
  return report.obstacles.empty() ? Verdict::kPass : Verdict::kInconclusive;
}

}  // namespace heddle::sim
