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

TEST(TestCommand, NamesWhatItSkipsAndPassesTheRest) {
  const Result result = run_tests("-Bad.*");
  EXPECT_EQ(result.status, 0) << result.output;
  std::vector<std::string> reasons;
  for (const TestResult& test : result.report.tests) reasons.push_back(test.reason);
  EXPECT_THAT(reasons, testing::ElementsAre("", "", "", "not today", HasSubstr("disabled"),
                                            HasSubstr("death test")));
  EXPECT_EQ(result.report.tests.at(0).executions, 40);
}

TEST(TestCommand, AFailedExpectationFailsItsTestAndReplays) {
  for (const char* name :
       {"Bad.InsideACheck", "Bad.AfterWorkThatDependsOnRealTime", "Bad.WithNoCheck"}) {
    const Result result = run_tests(name);
    ASSERT_EQ(result.status, 1) << result.output;
    const Finding& finding = result.report.findings.at(0);
    EXPECT_EQ(finding.kind, "crash");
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

  setenv("SKIP_ALL", "1", 1);
  const Result guarded = run_tests("Bad.AlsoAlways");
  unsetenv("SKIP_ALL");
  EXPECT_EQ(guarded.status, 3) << guarded.output;

  setenv("GTEST_TOTAL_SHARDS", "2", 1);
  setenv("GTEST_SHARD_INDEX", "1", 1);
  const Result sharded = run_tests("Bad.AlsoAlways");
  EXPECT_EQ(sharded.status, 1);
  EXPECT_EQ(replay(sharded.report.findings.at(0)).status, 1);
  unsetenv("GTEST_TOTAL_SHARDS");
  unsetenv("GTEST_SHARD_INDEX");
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

TEST(Check, StartedDirectlyRunsTheBodyOnce) {
  EXPECT_EQ(run_command({test_program("checked_tests"), "--gtest_filter=Good.*"}).status, 0);
  const Result bad = run_command({test_program("checked_tests"), "--gtest_filter=Bad.Always"});
  EXPECT_EQ(bad.status, 1);
  EXPECT_THAT(bad.output, HasSubstr("1 + 1"));
}

}  // namespace
}  // namespace heddle::test
