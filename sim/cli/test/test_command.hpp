// `heddle test`: each test of a test binary is explored by itself, with its own budget.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/program.hpp"

namespace heddle::sim {

// The options of the run that lists the tests. Which tests there are may depend on the machine, so
// it is the same machine.
Options options_for_listing(Options options);

// The options that run just the test of that name.
Options options_for_test(Options options, const Program& program, const std::string& name);

// Prints a line for each test as it ends.
Report explore_tests(Options options, const Program& program, uint64_t seed);

}  // namespace heddle::sim
