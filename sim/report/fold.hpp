// Joins findings and reports, so that one mistake is told once.
#pragma once

#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim {

// Findings are the same if they are of one kind and test, and lie at the same lines.
void fold_into(std::vector<Finding>& findings, Finding finding);

// Adds up the work, and keeps `total`'s seed. The result is not exhaustive.
void fold_into(Report& total, Report part);

}  // namespace heddle::sim
