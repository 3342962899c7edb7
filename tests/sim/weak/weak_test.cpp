// Checks the scenarios with the real `heddle`, and what its reports say of stale loads.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

std::vector<Background> background_of(const std::string& name) {
  return run_heddle({"check", "--", test_program("weak_scenarios"), name, "bug"})
      .report.findings.at(0)
      .background;
}

std::string source_line(const Site& site) {
  std::istringstream lines(read_file(site.file));
  std::string line;
  for (int number = 0; number < site.line; ++number) std::getline(lines, line);
  return line;
}

class WeakScenarios : public testing::TestWithParam<ListedScenario> {};

TEST_P(WeakScenarios, GetTheirVerdict) {
  if (GetParam().expected != "pass") expect_verdict(with_bug(GetParam()), {"--runs", "1000"});
  expect_verdict(with_fix(GetParam()), {"--runs", "500"});
}

INSTANTIATE_TEST_SUITE_P(All, WeakScenarios, testing::ValuesIn(scenarios_of("weak_scenarios")),
                         testing::PrintToStringParamName());

TEST(WeakReports, NameTheStaleLoadAndTheStoreThatItMissed) {
  const std::vector<Background> notes = background_of("relaxed_flag");
  ASSERT_EQ(notes.size(), 1);
  EXPECT_THAT(notes[0].message, HasSubstr("stale value"));
  EXPECT_THAT(source_line(notes[0].sites.at(0)), HasSubstr("the stale load"));
  EXPECT_THAT(source_line(notes[0].sites.at(1)), HasSubstr("the store that is missed"));
}

TEST(WeakReports, NameTheSwapThatFailed) {
  const std::vector<Background> notes = background_of("weak_swap_in_a_lone_thread");
  ASSERT_EQ(notes.size(), 1);
  EXPECT_THAT(source_line(notes[0].sites.at(0)), HasSubstr("the weak swap"));
}

}  // namespace
}  // namespace heddle::test
