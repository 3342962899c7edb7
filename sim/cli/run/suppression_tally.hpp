// What the suppressions hid in one search, and whether all that they expect occurred.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/cli/run/suppressions.hpp"

namespace heddle::sim {

class SuppressionTally {
 public:
  // `test` is empty unless the search is of one test of a test binary.
  SuppressionTally(const Suppressions& suppressions, std::string test)
      : rules_(suppressions.rules), test_(std::move(test)) {}

  // The finding must have its source lines.
  bool hides(Finding finding);
  std::vector<Finding> hidden() const;
  // Fails a report that passed without meeting an expected finding.
  void require_expected(Report& report) const;

 private:
  const std::vector<Suppression>& rules_;
  std::string test_;
  std::vector<Finding> hidden_;
  std::set<std::string> matched_rules_;
};

}  // namespace heddle::sim
