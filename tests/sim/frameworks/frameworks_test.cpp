// `heddle test` on binaries of each framework, and the child processes that death tests need.
#include <gmock/gmock.h>

#include <map>

#include "sim/cli/test/catch2.hpp"
#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using Outcomes = std::map<std::string, std::string>;

class Children : public testing::TestWithParam<ListedScenario> {};

TEST_P(Children, GetTheirVerdict) {
  const Words runs = {"--runs", GetParam().expected == "pass" ? "15" : "200"};
  expect_verdict(GetParam(), runs);
  expect_verdict(GetParam(), {runs[0], runs[1], "--fork"});
  EXPECT_FALSE(std::filesystem::exists("made-by-a-child"));
}

INSTANTIATE_TEST_SUITE_P(All, Children, testing::ValuesIn(scenarios_of("child_scenarios")),
                         testing::PrintToStringParamName());

Report run_suite(const std::string& program, const Words& arguments, const char* runs = "60") {
  Words command = {"test", "--runs", runs, "--", test_program(program)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_heddle(command).report;
}

// For each test "pass", "skipped", or the cause of its finding or obstacle.
Outcomes outcomes_of(const Report& report) {
  Outcomes outcomes;
  for (const TestResult& test : report.tests) {
    outcomes[test.name] = test.verdict == Verdict::kSkipped ? "skipped" : "pass";
  }
  for (const Finding& obstacle : report.obstacles) outcomes[obstacle.test] = obstacle.cause;
  for (const Finding& finding : report.findings) {
    outcomes[finding.test] = finding.kind == "race" ? "race" : finding.cause;
  }
  return outcomes;
}

void expect_all_replay(const Report& report) {
  for (const Finding& finding : report.findings) {
    const Result again = replay(finding);
    ASSERT_EQ(again.status, 1) << again.output;
    EXPECT_EQ(again.report.findings.at(0).cause, finding.cause);
    EXPECT_EQ(again.report.findings.at(0).trace_hash, finding.trace_hash);
    EXPECT_EQ(run_heddle({"replay", finding.replay_file}).status, 1);
  }
}

const Finding& finding_of(const Report& report, const std::string& test) {
  return report.findings.at(std::ranges::find(report.findings, test, &Finding::test) -
                            report.findings.begin());
}

TEST(GoogleTest, AFailureInAnyPlaceAndScheduleIsFoundThoughMainReturnsSuccess) {
  const Report report = run_suite("google_suite", {"--gtest_filter=Sometimes*"}, "500");
  ASSERT_EQ(report.tests.size(), 7);
  for (const TestResult& test : report.tests) {
    ASSERT_EQ(test.verdict, Verdict::kFail) << test.name;
    const Finding& finding = finding_of(report, test.name);
    EXPECT_EQ(finding.cause, "test-assertion");
    EXPECT_THAT(finding.message, HasSubstr("count_carelessly()"));
    EXPECT_THAT(finding.sites.at(0).file, EndsWith("google_suite.cpp"));
  }
  EXPECT_EQ(finding_of(report, "Sometimes.InTheBody").preemptions, 1);
  expect_all_replay(report);
}

TEST(GoogleTest, ATestThatDidNotRunIsNoPass) {
  const Report leaves = run_suite("google_suite", {"--gtest_filter=Unknown.*"}, "500");
  EXPECT_EQ(leaves.obstacles.at(0).cause, "test-outcome-unknown");
  for (const char* variable : {"GTEST_REPEAT", "OVERRIDE_FILTER"}) {
    setenv(variable, "0", 1);
    const Report report = run_suite("google_suite", {"--gtest_filter=Deaths.DoesNotDie"});
    unsetenv(variable);
    EXPECT_EQ(outcomes_of(report), (Outcomes{{"Deaths.DoesNotDie", "test-outcome-unknown"}}));
  }
}

TEST(GoogleTest, AnUnknownOutcomeSurvivesAMerge) {
  const std::string file = scratch_folder() / "unknown.json";
  run_command({built("bin/heddle"), "test", "--seed", "1", "--jobs", "1", "--json", file, "--",
               test_program("google_suite"), "--gtest_filter=Unknown.*"});
  EXPECT_EQ(run_heddle({"merge", file}).status, 3);
}

TEST(GoogleTest, DeathTestsRunInBothStyles) {
  for (const std::string style : {"fast", "threadsafe"}) {
    const Report report = run_suite(
        "google_suite", {"--gtest_filter=Deaths.*", "--gtest_death_test_style=" + style}, "12");
    EXPECT_EQ(outcomes_of(report), (Outcomes{{"Deaths.AreAsExpected", "pass"},
                                             {"Deaths.DoesNotDie", "test-assertion"},
                                             {"Deaths.HasTheWrongWords", "test-assertion"},
                                             {"Deaths.IsFollowedByARace", "race"}}))
        << style;
    expect_all_replay(report);
  }
}

TEST(Doctest, EachTestGetsItsOwnVerdict) {
  if (!std::filesystem::exists(test_program("doctest_suite"))) GTEST_SKIP() << "install doctest";
  const Report report = run_suite("doctest_suite", {"-r=console", "-q"});
  EXPECT_EQ(outcomes_of(report), (Outcomes{{"sometimes fails", "test-assertion"},
                                           {"races", "race"},
                                           {"checks in two threads", "pass"},
                                           {"a, [b] \"c\" <déjà>", "pass"},
                                           {"r*", "pass"},
                                           {"RACES", "pass"},
                                           {"twin (good)", "pass"},
                                           {"has a child that aborts", "pass"},
                                           {"is skipped", "skipped"},
                                           {"twin (bad)", "test-exception"},
                                           {"may fail", "pass"},
                                           {"should fail", "test-assertion"},
                                           {"fails and leaves", "test-assertion"},
                                           {"leaves", "test-outcome-unknown"}}));
  const Finding& failure = finding_of(report, "sometimes fails");
  EXPECT_THAT(failure.message, HasSubstr("with the values 1 == 2\nin the subcase 'second'"));
  EXPECT_THAT(failure.sites.at(0).file, EndsWith("doctest_suite.cpp"));
  expect_all_replay(report);
  EXPECT_EQ(outcomes_of(run_suite("doctest_suite", {"-tc=twin,is*", "-tse=bad", "--no-skip"})),
            (Outcomes{{"twin", "pass"}, {"is skipped", "pass"}}));
}

TEST(Catch2, EachTestGetsItsOwnVerdict) {
  if (!std::filesystem::exists(test_program("catch2_suite"))) GTEST_SKIP() << "install Catch2";
  const Report report = run_suite("catch2_suite", {"-r", "junit"});
  EXPECT_EQ(outcomes_of(report), (Outcomes{{"sometimes fails", "test-assertion"},
                                           {"races", "race"},
                                           {"raises", "fatal-signal"},
                                           {"prints in two threads", "pass"},
                                           {"a, [b] \"c\" \\ <déjà>", "pass"},
                                           {"-r", "pass"},
                                           {"~races", "pass"},
                                           {"#1", "pass"},
                                           {"exclude:races", "pass"},
                                           {"r*", "pass"},
                                           {"r* throws", "test-exception"},
                                           {"may fail", "pass"},
                                           {"should fail", "test-exception"},
                                           {"fails and leaves", "test-assertion"},
                                           {"leaves", "test-outcome-unknown"}}));
  const Finding& failure = finding_of(report, "sometimes fails");
  EXPECT_THAT(failure.message, EndsWith("count_carelessly() == 2 for: 1 == 2"));
  EXPECT_THAT(failure.sites.at(0).file, EndsWith("catch2_suite.cpp"));
  expect_all_replay(report);
  EXPECT_EQ(outcomes_of(run_suite("catch2_suite", {"-s", "[.],may*"})),
            (Outcomes{{"is hidden", "test-assertion"}, {"may fail", "pass"}}));
}

// Debian 12 has only version 2, so these are results that version 3.16 wrote.
TEST(Catch2, TheResultsOfVersion3AreRead) {
  using State = sim::TestOutcome::State;
  const auto outcome = [](const char* verdicts, const char* assertions) {
    return sim::catch2_version_3().read_outcome("a b", {verdicts, assertions});
  };
  EXPECT_EQ(outcome(":test-result: PASS a b\n", "").state, State::kPassed);
  EXPECT_EQ(outcome(":test-result: XFAIL a b\n", "c3.cpp:6: failed: false\n").state,
            State::kPassed);
  EXPECT_EQ(outcome(":test-result: PASS a\n", "").state, State::kUnknown);
  EXPECT_EQ(outcome("", "").state, State::kUnknown);
  const sim::TestOutcome skip =
      outcome(":test-result: SKIP a b\n", "c3.cpp:4: skipped: 'why'\n0.000 s: a b\n");
  EXPECT_EQ(skip.state, State::kSkipped);
  EXPECT_EQ(skip.text, "why");
  const sim::TestOutcome failure =
      outcome(":test-result: FAIL a b\n", "c3.cpp:3: failed: 1==2 for: 1 == 2\n0.000 s: a b\n");
  EXPECT_EQ(failure.state, State::kFailed);
  EXPECT_EQ(failure.line, 3);
}

}  // namespace
}  // namespace heddle::test
