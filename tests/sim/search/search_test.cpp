// The strategies and the shrinker, through the heddle command.
#include <gmock/gmock.h>

#include <set>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result check(const std::string& name, int size, Words options) {
  options.insert(options.begin(), "check");
  options.insert(options.end(), {"--", test_program("yardsticks"), name, std::to_string(size)});
  return run_heddle(options);
}

struct Count {
  std::string name;
  int size;
  uint64_t executions;
};

std::ostream& operator<<(std::ostream& out, const Count& count) {
  return out << count.executions;
}

class PublishedCounts : public testing::TestWithParam<Count> {};

TEST_P(PublishedCounts, AreWhatDporCompletes) {
  const Result result = check(GetParam().name, GetParam().size, {"--strategy", "dpor"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_TRUE(result.report.exhaustive);
  EXPECT_EQ(result.report.executions, GetParam().executions);
}

// The counts are those that GenMC publishes for the same programs.
INSTANTIATE_TEST_SUITE_P(Dpor, PublishedCounts,
                         testing::ValuesIn(std::vector<Count>{{"readers", 3, 8},
                                                              {"readers", 12, 4096},
                                                              {"lastzero", 5, 64},
                                                              {"lastzero", 10, 3328},
                                                              {"ainc", 3, 6},
                                                              {"ainc", 6, 720},
                                                              {"binc", 3, 36},
                                                              {"binc", 4, 576},
                                                              {"casrot", 4, 14},
                                                              {"casrot", 8, 2048},
                                                              {"indexer", 12, 8},
                                                              {"indexer", 15, 4096},
                                                              {"filesystem", 19, 64}}),
                         [](const auto& info) {
                           return info.param.name + std::to_string(info.param.size);
                         });

std::set<std::string> outcomes(int seed, const std::string& strategy) {
  const Report report = check("drawn", seed, {"--strategy", strategy, "--keep-going"}).report;
  EXPECT_TRUE(report.exhaustive) << seed << " " << strategy;
  std::set<std::string> messages;
  for (const Finding& finding : report.findings) messages.insert(finding.message);
  return messages;
}

TEST(Dpor, ReachesTheOutcomesOfDfsOnDrawnPrograms) {
  const char* wanted = std::getenv("HEDDLE_DRAWN_PROGRAMS");
  size_t most = 0;
  for (int seed = 1; seed <= (wanted != nullptr ? std::atoi(wanted) : 9); ++seed) {
    const std::set<std::string> all = outcomes(seed, "dfs");
    EXPECT_EQ(outcomes(seed, "dpor"), all) << seed;
    most = std::max(most, all.size());
  }
  EXPECT_GT(most, 3);
}

TEST(Dfs, ABoundHidesDeeperBugsAndSaysSo) {
  const Result bounded = check("turns", 2, {"--strategy", "dfs", "--preemptions", "1"});
  EXPECT_EQ(bounded.status, 0);
  EXPECT_FALSE(bounded.report.exhaustive);
  EXPECT_THAT(bounded.output, HasSubstr("at most 1 preemption"));
  EXPECT_EQ(check("turns", 2, {"--strategy", "dfs", "--preemptions", "2"}).status, 1);
}

TEST(Exhaustive, IsNeverClaimedByASearchThatStoppedOrSampled) {
  EXPECT_FALSE(check("ainc", 4, {"--strategy", "dpor", "--runs", "5"}).report.exhaustive);
  EXPECT_FALSE(check("ainc", 2, {"--strategy", "random"}).report.exhaustive);
}

TEST(Exhaustive, TellsWorkOnTheStackFromPolling) {
  for (const char* strategy : {"dfs", "dpor"}) {
    EXPECT_EQ(check("counting_in_a_local", 5, {"--strategy", strategy}).status, 1) << strategy;
    const Report polling = check("polling_into_a_local", 0, {"--strategy", strategy}).report;
    EXPECT_TRUE(polling.exhaustive) << strategy;
    EXPECT_LT(polling.executions, 100) << strategy;
  }
}

TEST(Exhaustive, SaysWhenFairnessTookChoicesAway) {
  EXPECT_THAT(check("counting_in_a_local", 400, {"--strategy", "dpor"}).output,
              HasSubstr("schedules in which one thread keeps"));
}

TEST(Exhaustive, UnrollsALoopThatCountsItsTries) {
  for (const char* strategy : {"dfs", "dpor"}) {
    EXPECT_TRUE(check("giving_up", 5, {"--strategy", strategy}).report.found("race")) << strategy;
  }
  const Result endless = check("giving_up", 100'000, {"--strategy", "dpor"});
  EXPECT_EQ(endless.status, 0);
  EXPECT_FALSE(endless.report.exhaustive);
  EXPECT_THAT(endless.report.notes, testing::Contains(HasSubstr("a loop that may be counting")));
}

TEST(Exhaustive, CoversEverySpuriousWakeUpOrSaysThatItDidNot) {
  EXPECT_TRUE(check("counting_wake_ups", 0, {"--strategy", "dpor"}).report.exhaustive);
  EXPECT_TRUE(check("counting_wake_ups", 3, {"--strategy", "dpor"}).report.found("crash"));
  const Report many = check("counting_wake_ups", 50, {"--strategy", "dpor"}).report;
  EXPECT_FALSE(many.exhaustive);
  EXPECT_THAT(many.notes, testing::Contains(HasSubstr("spurious wake-ups")));
}

TEST(Exhaustive, IsNotClaimedForOneDrawOfRandomNumbers) {
  const Report report = check("drawing_entropy", 0, {"--strategy", "dfs"}).report;
  EXPECT_TRUE(report.passed());
  EXPECT_FALSE(report.exhaustive);
}

TEST(Auto, FindsFailuresThatNeedThreadsToTakeTurns) {
  for (const char* name : {"alternating_sums", "alternating_under_a_lock"}) {
    EXPECT_TRUE(check(name, 20, {"--runs", "1000", "--no-shrink"}).report.found("crash")) << name;
  }
}

TEST(Shrinking, GivesALongLivelockAShortSeed) {
  const Result result = check("polling_each_other", 0, {"--max-polls", "2m"});
  ASSERT_TRUE(result.report.found("livelock")) << result.output;
  EXPECT_EQ(result.report.findings[0].preemptions, 0);
}

// Published seeds must go on meaning the same schedule. The checksum is left out: it covers the
// start-up of the C++ library, which differs between versions.
TEST(Seeds, KeepTheirMeaning) {
  const Result result = run_heddle(
      {"replay", "--seed", "s1-00000000-7.2-4.1", "--", test_program("yardsticks"), "turns", "2"});
  ASSERT_TRUE(result.report.found("crash")) << result.output;
  EXPECT_EQ(result.report.findings[0].preemptions, 2);
}

class Strategies : public testing::TestWithParam<const char*> {};

TEST_P(Strategies, FindABugThatNeedsARacyAccess) {
  const Result result = check("reorder", 2, {"--strategy", GetParam(), "--ignore", "race"});
  ASSERT_TRUE(result.report.found("crash")) << result.output;
  EXPECT_EQ(replay(result.report.findings[0]).report.findings.at(0).trace_hash,
            result.report.findings[0].trace_hash);
}

TEST_P(Strategies, AreShrunkToTheFewestPreemptions) {
  const Result result = check("turns", 2, {"--strategy", GetParam(), "--runs", "1m"});
  ASSERT_EQ(result.status, 1) << result.output;
  EXPECT_EQ(result.report.findings[0].preemptions, 2);
}

INSTANTIATE_TEST_SUITE_P(All, Strategies,
                         testing::Values("auto", "random", "pct", "pos", "urw", "dfs", "dpor"),
                         [](const auto& info) { return std::string(info.param); });

TEST(Auto, FindsTheOddOneOutAmongAHundredThreads) {
  for (const char* name : {"reorder", "twostage"}) {
    EXPECT_TRUE(check(name, 100, {"--ignore", "race", "--no-shrink"}).report.found("crash"))
        << name;
  }
}

TEST(Urw, FindsWhatRandomSchedulingDoesNot) {
  EXPECT_EQ(check("twostage", 20, {"--strategy", "random", "--runs", "300"}).status, 0);
  EXPECT_EQ(check("twostage", 20, {"--strategy", "urw", "--runs", "300"}).status, 1);
}

TEST(Workers, AgreeOnTheFirstFindingWithoutFeedback) {
  for (const char* strategy : {"random", "pct", "pos", "urw"}) {
    const Report one =
        check("turns", 2, {"--strategy", strategy, "--runs", "1m", "--jobs", "1"}).report;
    const Report three =
        check("turns", 2, {"--strategy", strategy, "--runs", "1m", "--jobs", "3"}).report;
    EXPECT_EQ(one.executions, three.executions) << strategy;
    EXPECT_EQ(one.findings.at(0).replay, three.findings.at(0).replay) << strategy;
  }
}

}  // namespace
}  // namespace heddle::test
