#include "sim/cli/test/test_framework.hpp"

#include <cstring>

#include "sim/cli/test/catch2.hpp"
#include "sim/cli/test/doctest.hpp"
#include "sim/cli/test/googletest.hpp"

namespace heddle::sim {

bool FrameworkSigns::has_text(std::string_view text) const {
  return memmem(constants.data(), constants.size(), text.data(), text.size()) != nullptr;
}

bool FrameworkSigns::imports(std::string_view start_of_symbol) const {
  const auto next = elf.imports.lower_bound(std::string(start_of_symbol));
  return next != elf.imports.end() && next->starts_with(start_of_symbol);
}

const TestFramework& framework_of(const Program& program) {
  const FrameworkSigns signs = {program.elf(), read_section(program.path(), ".rodata")};
  // GoogleTest comes last, since the tests of other frameworks link it for the sake of its mocks.
  for (const TestFramework* framework :
       {&catch2_version_3(), &catch2_version_2(), &doctest(), &googletest()}) {
    if (framework->is_used_by(signs)) return *framework;
  }
  return googletest();
}

}  // namespace heddle::sim
