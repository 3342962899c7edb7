// Catch2's command line: telling test specifications from options, and selecting one test.
#pragma once

#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim::catch2 {

// Without the options that say how and where to report.
CommandLine without_reporting(const CommandLine& command);
// The first name, pattern or tag by which the command chooses tests, or "".
std::string first_specification(const CommandLine& command);
// A command for each of the tests. Those with equal names count as one.
std::vector<ListedTest> select_each(const CommandLine& command,
                                    const std::vector<std::string>& names);

}  // namespace heddle::sim::catch2
