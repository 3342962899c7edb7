// Works out what a search did not see, from what its workers observed and from the program's files.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/run/symbolizer.hpp"
#include "sim/protocol/observations.hpp"

namespace heddle::sim {

// Sets the report's `unseen`, and the kernels in its `coverage`.
void add_unseen(Report& report, const Observations& observed, Symbolizer& symbolizer);

}  // namespace heddle::sim
