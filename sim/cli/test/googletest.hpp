// GoogleTest as a TestFramework: its flags, its variables and its XML results.
#pragma once

#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

const TestFramework& googletest();

}  // namespace heddle::sim
