#include "sim/cli/test/test_framework.hpp"

#include <array>

#include "sim/cli/test/googletest.hpp"

namespace heddle::sim {

const TestFramework& framework_of(const Program& program) {
  const std::array frameworks = {&googletest()};
  for (const TestFramework* framework : frameworks) {
    if (framework->is_used_by(program.elf())) return *framework;
  }
  return googletest();
}

}  // namespace heddle::sim
