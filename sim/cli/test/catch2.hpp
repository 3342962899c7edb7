// Catch2 as a TestFramework. Its versions 2 and 3 list tests and report results differently.
#pragma once

#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

const TestFramework& catch2_version_2();
const TestFramework& catch2_version_3();

}  // namespace heddle::sim
