// The test's side of scenario.hpp: lists a program's scenarios, and checks each one's verdict.
//
//   class Locks : public testing::TestWithParam<ListedScenario> {};
//   TEST_P(Locks, GetTheirVerdict) { expect_verdict(GetParam(), {"--runs", "100"}); }
//   INSTANTIATE_TEST_SUITE_P(All, Locks, testing::ValuesIn(scenarios_of("lock_scenarios")),
//                            testing::PrintToStringParamName());
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {

struct ListedScenario {
  std::string name;
  Words command;         // Runs the scenario.
  std::string expected;  // "pass", or a kind. "race|crash" accepts either kind.
  std::string words;     // A part of the expected finding's text.
  Words options;         // Options that `heddle check` needs for this scenario.
};

// Prints the name, which GoogleTest then gives to the test.
std::ostream& operator<<(std::ostream& out, const ListedScenario& scenario);

// A program that links the simulator in place of the CUDA driver starts only under `heddle`.
enum class Start : uint8_t { kDirectly, kUnderHeddle };

// The scenarios of a test program that expect a verdict. Throws if the program lists none.
std::vector<ListedScenario> scenarios_of(const std::string& program,
                                         Start start = Start::kDirectly);

// A BUGGY scenario in its `bug` mode, and in its `fixed` mode, where it must pass.
ListedScenario with_bug(ListedScenario scenario);
ListedScenario with_fix(ListedScenario scenario);

// Runs `heddle check` with the scenario's own options followed by `options`.
Result check_scenario(const ListedScenario& scenario, const Words& options = {});

// Checks the scenario, and fails the test unless it gets its verdict. A finding must also contain
// the scenario's words, and its replay command must give the same kind and trace hash.
Result expect_verdict(const ListedScenario& scenario, const Words& options = {});

Words split(const std::string& text, char separator);

}  // namespace heddle::test
