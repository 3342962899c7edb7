// Joins the reports of a campaign's shards into one.
#pragma once

#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim {

struct NamedReport {
  std::string name;  // The file that the report was read from.
  Report report;
};

// Shards that are missing make the result inconclusive, unless there is a finding. A report may be
// the result of an earlier merge. Throws an InputError if the reports are not of one campaign.
Report merge(std::vector<NamedReport> parts);

}  // namespace heddle::sim
