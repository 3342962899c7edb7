// Explores one test of a test binary, and gives it a verdict.
//
// Exit status 0 does not show that a test ran and held. So the search's first execution is run once
// beforehand, as a trial, with the framework asked for the test's outcome. After that, an execution
// fails by a finding or by its exit status.
#pragma once

#include <string>

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/symbolizer.hpp"
#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

// The report has one entry in `tests`.
Report explore_test(Options options, const std::string& name, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed);

}  // namespace heddle::sim
