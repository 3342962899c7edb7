// `heddle test`: each test of a GoogleTest binary is explored by itself, with its own budget.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/program.hpp"

namespace heddle::sim {

// Prints a line for each test as it ends.
Report explore_tests(Options options, const Program& program, uint64_t seed);

}  // namespace heddle::sim
