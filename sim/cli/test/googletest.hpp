// GoogleTest as a TestFramework: its flags, its variables and its stream of events.
#pragma once

#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

const TestFramework& googletest();

// The name in the filter with which the command ends, or "".
std::string googletest_named_by(const CommandLine& command);

}  // namespace heddle::sim
