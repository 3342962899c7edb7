// Joins findings and reports, so that each mistake is reported once.
#pragma once

#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim {

// Adds `finding`, or counts it as another occurrence of an equal one. Two findings are equal if
// they have the same kind, test and source lines. The earlier execution's finding is kept.
void fold_into(std::vector<Finding>& findings, Finding finding);

// Adds `note`, unless an equal one is there.
void fold_into(std::vector<std::string>& notes, std::string note);

// Sorts each list, and leaves each entry in it once.
void fold_equal_entries(Unseen& unseen);

// Adds `part`'s findings and counts to `total`, which keeps its seed. The result is not exhaustive.
void fold_into(Report& total, Report part);

}  // namespace heddle::sim
