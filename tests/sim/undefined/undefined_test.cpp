// Checks the scenarios of undefined host memory with the real `heddle`, and what their reports say.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result check_bug(const std::string& name, Words options = {},
                 const std::string& program = "undefined_scenarios") {
  options.insert(options.begin(), "check");
  options.insert(options.end(), {"--", test_program(program), name, "bug"});
  return run_heddle(options);
}

std::string text_at(const Site& site) {
  std::istringstream lines(read_file(site.file));
  std::string line;
  for (int number = 0; number < site.line; ++number) std::getline(lines, line);
  return line;
}

class Undefined : public testing::TestWithParam<ListedScenario> {};

TEST_P(Undefined, GetsItsVerdict) {
  const ListedScenario& scenario = GetParam();
  if (scenario.expected == "pass" || scenario.expected == "crash") {
    expect_verdict(scenario, {"--runs", "20"});
    return;
  }
  expect_verdict(with_bug(scenario), {"--runs", "2000"});
  expect_verdict(with_fix(scenario), {"--runs", "20"});
}

INSTANTIATE_TEST_SUITE_P(Host, Undefined, testing::ValuesIn(scenarios_of("undefined_scenarios")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Device, Undefined,
                         testing::ValuesIn(scenarios_of("undefined_device_scenarios")),
                         testing::PrintToStringParamName());

TEST(UndefinedReports, NameTheReadAndTheAllocation) {
  const Finding finding = check_bug("a_counter_is_asserted", {"--runs", "1"}).report.findings.at(0);
  EXPECT_EQ(finding.cause, "host-uninitialized");
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the increment"));
  EXPECT_THAT(finding.sites.at(1).what, HasSubstr("allocated"));
}

TEST(UndefinedReports, NameTheUseAndNotTheCopy) {
  const Finding finding = check_bug("a_copy_is_used").report.findings.at(0);
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the walk"));
}

TEST(UndefinedReports, NameTheBlockInAProgramWithoutProbes) {
  const Finding finding =
      check_bug("a_sum_is_printed", {}, "undefined_plain_scenarios").report.findings.at(0);
  EXPECT_THAT(finding.message, HasSubstr("a heap block of 8 bytes"));
  EXPECT_EQ(replay(finding).report.findings.at(0).trace_hash, finding.trace_hash);
}

TEST(UndefinedOptions, EveryWayOfSearchingFindsIt) {
  for (const Words& options : {Words{"--fork"}, {"--strategy", "dpor"}, {"--keep-going"}}) {
    Words bounded = options;
    bounded.insert(bounded.end(), {"--runs", "10"});
    const Report report = check_bug("a_counter_is_asserted", bounded).report;
    ASSERT_EQ(report.findings.size(), 1) << options[0];
    EXPECT_EQ(report.findings[0].kind, "uninitialized") << options[0];
  }
}

TEST(UndefinedOptions, KeepGoingFindsEachBlock) {
  EXPECT_EQ(
      check_bug("two_blocks_are_printed", {"--keep-going", "--runs", "4"}).report.findings.size(),
      2);
}

TEST(UndefinedOptions, IgnoringOrSuppressingItLeavesZeros) {
  const std::string known = write_scratch_file("known.txt", "uninitialized stack:*a_counter*\n");
  for (const Words& options : {Words{"--ignore", "uninitialized", "--runs", "2"},
                               Words{"--suppressions", known, "--runs", "2"}}) {
    const Result result = check_bug("a_counter_is_asserted", options);
    EXPECT_EQ(result.status, 0) << result.output;
  }
}

}  // namespace
}  // namespace heddle::test
