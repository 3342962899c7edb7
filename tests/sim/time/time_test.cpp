// Checks the scenarios about time with the real `heddle`, and what the reports say.
#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Report check(const std::string& name, Words options = {}) {
  options.insert(options.begin(), {"check", "--seed", "1", "--jobs", "1", "--max-polls", "200k"});
  options.insert(options.end(), {"--", test_program("time_scenarios"), name});
  return run_heddle(options).report;
}

std::string text_at(const Site& site) {
  std::istringstream lines(read_file(site.file));
  std::string line;
  for (int number = 0; number < site.line; ++number) std::getline(lines, line);
  return line;
}

class TimeScenarios : public testing::TestWithParam<ListedScenario> {};

TEST_P(TimeScenarios, GetTheirVerdict) {
  Words options = {"--max-polls", "200k"};
  if (GetParam().options.empty()) {
    options.insert(options.end(), {"--runs", GetParam().expected == "pass" ? "200" : "1000"});
  }
  expect_verdict(GetParam(), options);
}

INSTANTIATE_TEST_SUITE_P(All, TimeScenarios, testing::ValuesIn(scenarios_of("time_scenarios")),
                         testing::PrintToStringParamName());

TEST(Hangs, OpenWithThePlaceOfTheBlockedThread) {
  const Finding finding = check("beside_a_heartbeat").findings.at(0);
  EXPECT_EQ(finding.cause, "blocked-beside-cycle");
  EXPECT_THAT(finding.message, HasSubstr("20,000 steps and an hour"));
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the endless wait"));
  EXPECT_EQ(finding.sites.at(1).what, "repeats its loop");
}

TEST(Hangs, ABareSpinIsFoundEarly) {
  const Report report = check("a_bare_spin");
  EXPECT_EQ(report.findings.at(0).kind, "livelock");
  EXPECT_LT(report.coverage.steps, 30'000);
}

TEST(Hangs, AJobWithoutEndIsInconclusive) {
  EXPECT_EQ(check("a_job_without_end", {"--time", "1s"}).obstacles.at(0).kind, "limit");
}

TEST(Hangs, AnExecutionThatOutlastsTheBudgetIsNoPass) {
  const Report report = check("a_job_that_sometimes_has_no_end", {"--time", "2s"});
  EXPECT_EQ(report.obstacles.at(0).kind, "limit");
}

TEST(LongTimeOuts, GivingUpIsNoted) {
  const Report report = check("giving_up_with_an_assertion", {"--runs", "500"});
  EXPECT_THAT(report.findings, testing::IsEmpty());
  EXPECT_THAT(report.notes, Contains(HasSubstr("Giving up is no finding")));
}

TEST(LongTimeOuts, RingEarlyInASystematicSearch) {
  EXPECT_EQ(check("a_deadlock_after_a_time_out", {"--strategy", "dpor"}).findings.at(0).kind,
            "deadlock");
  EXPECT_EQ(check("a_deadlock_after_a_time_out", {"--strategy", "dfs"}).findings.at(0).kind,
            "deadlock");
}

}  // namespace
}  // namespace heddle::test
