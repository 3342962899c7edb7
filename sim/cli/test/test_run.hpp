// Explores one test of a test binary, and gives it a verdict.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/symbolizer.hpp"
#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

// `options` name the test, and their command selects it. The report has one entry in `tests`.
Report explore_test(Options options, const TestFramework& framework, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed);

}  // namespace heddle::sim
