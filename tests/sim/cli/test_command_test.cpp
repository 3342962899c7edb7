// `heddle test` and heddle::check.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result run_tests(const std::string& filter) {
  return run_heddle(
      {"test", "--runs", "200", "--", test_program("checked_tests"), "--gtest_filter=" + filter});
}

Result run_tests_with(const char* variable, const std::string& filter) {
  setenv(variable, "1", 1);
  Result result = run_tests(filter);
  unsetenv(variable);
  return result;
}

Result run_misleading(const std::string& filter, Words options = {}) {
  options.insert(options.begin(), {"test", "--runs", "200"});
  options.insert(options.end(),
                 {"--", test_program("misleading_tests"), "--gtest_filter=" + filter});
  return run_heddle(options);
}

Result run_misleading_with(const char* variable, const std::string& filter) {
  setenv(variable, "1", 1);
  Result result = run_misleading(filter);
  unsetenv(variable);
  return result;
}

TEST(TestCommand, NamesWhatItSkipsAndPassesTheRest) {
  const Result result = run_tests("-Bad.*");
  EXPECT_EQ(result.status, 0) << result.output;
  std::vector<std::string> reasons;
  for (const TestResult& test : result.report.tests) reasons.push_back(test.reason);
  EXPECT_THAT(reasons, testing::ElementsAre("", "", "", "not today", HasSubstr("disabled"), ""));
  EXPECT_EQ(result.report.tests.at(0).executions, 40);
}

TEST(TestCommand, AFailedExpectationFailsItsTestAndReplays) {
  for (const char* name :
       {"Bad.InsideACheck", "Bad.AfterWorkThatDependsOnRealTime", "Bad.WithNoCheck"}) {
    const Result result = run_tests(name);
    ASSERT_EQ(result.status, 1) << result.output;
    const Finding& finding = result.report.findings.at(0);
    EXPECT_EQ(finding.kind, "crash");
    EXPECT_EQ(finding.cause, "test-assertion");
    EXPECT_EQ(finding.test, name);
    EXPECT_THAT(finding.message, HasSubstr("add_twice_without_a_lock()"));
    EXPECT_THAT(finding.sites.at(0).file, testing::EndsWith("checked_tests.cpp"));
    const Result again = replay(finding);
    ASSERT_EQ(again.status, 1) << again.output;
    EXPECT_EQ(again.report.findings.at(0).trace_hash, finding.trace_hash);
  }
}

TEST(TestCommand, NothingToRunIsNoPass) {
  const Result unmatched = run_tests("Missing.*");
  EXPECT_EQ(unmatched.status, 2);
  EXPECT_THAT(unmatched.output, HasSubstr("matches no test"));
  EXPECT_EQ(run_tests("*.SkipsItself").status, 3);
}

TEST(TestCommand, OnlyATestThatRanToItsEndPasses) {
  EXPECT_EQ(run_tests("Bad.BeforeADeath").status, 1);
  EXPECT_EQ(run_tests("Bad.BeforeLeavingWithSuccess").status, 1);
  EXPECT_EQ(run_tests("Bad.LeavesWithSuccess").status, 3);

  EXPECT_EQ(run_tests("Bad.SkipsInsideACheck").status, 3);
  EXPECT_EQ(run_tests_with("SKIP_ALL", "Bad.AlsoAlways").status, 3);
  EXPECT_EQ(run_tests_with("LEAVE_EARLY", "Bad.AlsoAlways").status, 3);
  EXPECT_EQ(run_tests_with("SAY_NOTHING", "Bad.AlsoAlways").status, 1);
  EXPECT_EQ(run_tests_with("SAY_NOTHING", "Good.NeedsAGpu").status, 0);

  setenv("GTEST_TOTAL_SHARDS", "2", 1);
  setenv("GTEST_SHARD_INDEX", "1", 1);
  const Result sharded = run_tests("Bad.AlsoAlways");
  EXPECT_EQ(sharded.status, 1);
  EXPECT_EQ(replay(sharded.report.findings.at(0)).status, 1);
  unsetenv("GTEST_TOTAL_SHARDS");
  unsetenv("GTEST_SHARD_INDEX");
}

TEST(TestCommand, ABadOptionFailsOnlyItsTest) {
  const Report report = run_tests("Bad.GivesABadOption:Bad.WithNoCheck").report;
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].test, "Bad.GivesABadOption");
  EXPECT_EQ(report.findings[0].cause, "bad-check-option");
  EXPECT_THAT(report.findings[0].message, HasSubstr("'luck' is not one of"));
}

TEST(TestCommand, IsSuggestedWhenASuiteFailsAsOneProgram) {
  const Report report =
      run_heddle({"check", "--", test_program("checked_tests"), "--gtest_filter=Bad.AlsoAlways"})
          .report;
  EXPECT_THAT(report.notes, testing::Contains(HasSubstr("`heddle test`")));
}

TEST(TestCommand, SaysThatThreadsBesideACheckAreNotExplored) {
  EXPECT_THAT(run_tests("Bad.HasThreadsBesideACheck").report.notes,
              testing::Contains(HasSubstr("only one schedule")));
  EXPECT_THAT(run_tests("Good.*").report.notes, testing::IsEmpty());
}

TEST(TestCommand, AnInterruptLeavesNoTestUnlisted) {
  const std::string junit = scratch_folder() / "interrupted.xml";
  const Result result =
      run_command({"timeout", "--preserve-status", "2", built("bin/heddle"), "test", "--time", "1h",
                   "--jobs", "1", "--junit", junit, "--", test_program("checked_tests"),
                   "--gtest_filter=Bad.NotYet:Bad.WithNoCheck"});
  EXPECT_EQ(result.status, 3) << result.output;
  EXPECT_THAT(read_file(junit), HasSubstr(R"(<skipped message="the search was interrupted"/>)"));
}

TEST(TestCommand, EachFindingHasItsOwnReplayFile) {
  const std::string first = scratch_folder() / "first.json";
  const std::vector<Finding> findings =
      run_heddle({"test", "--save-replay", first, "--", test_program("checked_tests"),
                  "--gtest_filter=Bad.AlsoAlways*"})
          .report.findings;
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].replay_file, first);
  for (const Finding& finding : findings) {
    EXPECT_THAT(read_file(finding.replay_file), HasSubstr("=" + finding.test + '"'));
  }
}

TEST(TestCommand, ListsTestsOnTheChosenMachine) {
  EXPECT_EQ(run_misleading("Each/Workers.*").report.tests.size(), 4);
  const Result six = run_misleading("Each/Workers.*", {"--cpus", "6"});
  EXPECT_EQ(six.report.tests.size(), 6);
  ASSERT_EQ(six.report.findings.size(), 1) << six.output;
  EXPECT_EQ(six.report.findings[0].test, "Each/Workers.FitTheTable/5");
}

TEST(TestCommand, AFindingBeforeMainDoesNotHideTheTests) {
  const Result result = run_misleading_with("RACE_BEFORE_MAIN", "Plain.Passes");
  EXPECT_EQ(result.report.tests.size(), 1) << result.output;
  EXPECT_TRUE(result.report.found("race"));
}

TEST(TestCommand, ANameMakesNoDeathTest) {
  for (const auto& [name, cause] :
       {std::pair{"Watchdog.IsDisarmedBeforeDeathTests", "uses-signals"},
        {"NamedDeathTest.StartsAProcess", "starts-process"}}) {
    const Result result = run_misleading(std::string("Plain.Passes:") + name);
    ASSERT_EQ(result.status, 3) << result.output;
    EXPECT_EQ(result.report.obstacles.at(0).cause, cause);
  }
  EXPECT_EQ(run_misleading("NamedDeathTest.FailsPlainly").status, 1);
}

TEST(TestCommand, WhatATestPrintsChangesNoVerdict) {
  for (const auto& [name, verdict] : {std::pair{"APassAndLeaves", Verdict::kInconclusive},
                                      {"AFailureAndLeaves", Verdict::kInconclusive},
                                      {"AFailureAndPasses", Verdict::kPass},
                                      {"ASkipAndSometimesFails", Verdict::kFail}}) {
    const Result result = run_misleading(std::string("Prints.") + name);
    ASSERT_EQ(result.report.tests.size(), 1) << result.output;
    EXPECT_EQ(result.report.tests[0].verdict, verdict) << result.output;
  }
}

TEST(TestCommand, AFailureHasItsTruePlaceAndWords) {
  for (const char* name : {"Prints.AFailureAndFails", "Prints.AFailureAndFailsAndLeaves"}) {
    const Finding finding = run_misleading(name).report.findings.at(0);
    EXPECT_EQ(finding.message, "a test assertion failed: Failed\n<déjà> ]]> & vu");
    EXPECT_THAT(finding.sites.at(0).file, testing::EndsWith("misleading_tests.cpp"));
  }
  EXPECT_EQ(run_misleading("Prints.AFailureAndExits").report.findings.at(0).cause, "exit-status");
  EXPECT_EQ(run_misleading("Plain.Throws").report.findings.at(0).cause, "test-exception");
}

TEST(TestCommand, AFailureCountsThoughMainReturnsSuccess) {
  for (const char* name : {"NamedDeathTest.FailsPlainly", "BadSetUp.IsNeverRun"}) {
    EXPECT_EQ(run_misleading(name).report.findings.at(0).cause, "test-assertion");
    EXPECT_EQ(run_misleading_with("DROP_STATUS", name).status, 1) << name;
  }
}

TEST(TestCommand, NeedsNoFileOfResults) {
  const Result passing = run_misleading_with("WRITE_NO_RESULTS", "Plain.Passes");
  EXPECT_EQ(passing.status, 0) << passing.output;
  EXPECT_EQ(run_misleading_with("WRITE_NO_RESULTS", "Plain.Throws").status, 1);
}

TEST(TestCommand, WithNoResultsNeitherAFailureNorASkipPasses) {
  setenv("DROP_STATUS", "1", 1);
  EXPECT_EQ(run_misleading_with("WRITE_NO_RESULTS", "NamedDeathTest.FailsPlainly").status, 1);
  unsetenv("DROP_STATUS");
  EXPECT_EQ(run_misleading_with("WRITE_NO_RESULTS", "Plain.Skips").status, 3);
  EXPECT_EQ(run_misleading("BadProperty.Skips").status, 3);
}

TEST(TestCommand, AnExpectedFailureHidesNoRealOne) {
  const Result result = run_misleading("Plain.FailsAfterAnExpectedFailureAndLeaves");
  EXPECT_THAT(result.report.findings.at(0).message, HasSubstr("real"));
}

TEST(TestCommand, ATestIsNotBlamedForResultsThatCannotBeWritten) {
  const Result result = run_misleading("Plain.LeavesNoDescriptorForResults", {"--fork"});
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(TestCommand, ASuppressedFailureOfASuitesSetUpIsNoSkip) {
  const std::string file = write_scratch_file("set-up.suppressions", "crash test:BadSetUp.*\n");
  const Result result = run_misleading("BadSetUp.*", {"--suppressions", file});
  EXPECT_EQ(result.report.tests.at(0).verdict, Verdict::kPass) << result.output;
}

TEST(Check, OnlyItsCauseMakesAFindingAnAssertionOrASkip) {
  const Result result = run_tests("Bad.FailsInTheWordsOfASkip");
  EXPECT_EQ(result.report.tests.at(0).verdict, Verdict::kPass) << result.output;
  EXPECT_THAT(
      run_command({test_program("checked_tests"), "--gtest_filter=Bad.FailsInTheWordsOfASkip"})
          .output,
      HasSubstr("[  PASSED  ] 1 test"));
}

TEST(Check, StartedDirectlyRunsTheBodyOnce) {
  EXPECT_EQ(run_command({test_program("checked_tests"), "--gtest_filter=Good.*"}).status, 0);
  const Result bad = run_command({test_program("checked_tests"), "--gtest_filter=Bad.Always"});
  EXPECT_EQ(bad.status, 1);
  EXPECT_THAT(bad.output, HasSubstr("1 + 1"));
}

}  // namespace
}  // namespace heddle::test
