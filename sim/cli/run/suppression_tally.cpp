#include "sim/cli/run/suppression_tally.hpp"

#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/fold.hpp"

namespace heddle::sim {

bool SuppressionTally::hides(Finding finding) {
  finding.test = test_;
  for (const Suppression& rule : rules_) {
    if (!rule.matches(finding)) continue;
    matched_rules_.insert(rule.text);
    if (finding.suppressed_by.empty()) finding.suppressed_by = rule.text;
  }
  if (finding.suppressed_by.empty()) return false;
  fold_into(hidden_, std::move(finding));
  return true;
}

std::vector<Finding> SuppressionTally::hidden() const {
  std::vector<Finding> findings = hidden_;
  // Workers ask again in each execution, so a count would depend on how far each of them got.
  for (Finding& finding : findings) finding.occurrences = 1;
  return findings;
}

void SuppressionTally::require_expected(Report& report) const {
  if (!report.passed()) return;
  for (const Suppression& rule : rules_) {
    if (!rule.expected || !rule.covers_test(test_) || matched_rules_.contains(rule.text)) continue;
    Finding finding = make_finding(
        Cause::kExpectedFindingMissing,
        fmt::format("An expected finding did not occur in {}. If it is cured, remove the line: {}",
                    format_count(report.executions, "execution"), rule.text));
    finding.suppressed_by = rule.text;
    report.findings.push_back(std::move(finding));
  }
  report.verdict = verdict_of(report);
}

}  // namespace heddle::sim
