// A stripped GoogleTest binary whose `main` always returns 0. Many of these are meant to fail.
#include <gtest/gtest.h>

#include <cassert>
#include <csignal>

#include "tests/sim/frameworks/counting.hpp"

namespace {

TEST(Sometimes, InTheBody) {
  SUCCEED();
  EXPECT_EQ(count_carelessly(), 2);
}

struct SometimesInTearDown : testing::Test {
  void TearDown() override { EXPECT_EQ(count_carelessly(), 2); }
};
TEST_F(SometimesInTearDown, Fails) {}

struct SometimesInSuiteSetUp : testing::Test {
  static void SetUpTestSuite() { ASSERT_EQ(count_carelessly(), 2); }
};
TEST_F(SometimesInSuiteSetUp, Fails) {}

struct SometimesInSuiteTearDown : testing::Test {
  static void TearDownTestSuite() { EXPECT_EQ(count_carelessly(), 2); }
};
TEST_F(SometimesInSuiteTearDown, Fails) {}

bool environment_counts = false;
class Counting : public testing::Environment {
  void TearDown() override { EXPECT_EQ(environment_counts ? count_carelessly() : 2, 2); }
};
TEST(Sometimes, InAnEnvironment) {
  environment_counts = true;
}

TEST(Sometimes, AfterOthersHaveSkipped) {
  if (count_carelessly() == 2) GTEST_SKIP();
  EXPECT_EQ(count_carelessly(), 2);
}

TEST(Sometimes, LivesThroughADeathTest) {
  const int count = count_carelessly();
  EXPECT_DEATH(assert(count_carelessly() + count < 4), "");
}

TEST(Unknown, SometimesLeaves) {
  if (count_carelessly() != 2) std::exit(0);
}

TEST(Plain, Passes) {}

TEST(Deaths, AreAsExpected) {
  EXPECT_DEATH(assert(environment_counts), "Assertion `environment_counts' failed");
  ASSERT_DEATH([]() noexcept { return std::vector<int>().at(1); }(), "out_of_range");
  EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "");
  EXPECT_EXIT(std::raise(SIGTERM), testing::KilledBySignal(SIGTERM), "");
  EXPECT_DEBUG_DEATH(std::abort(), "");
}

TEST(Deaths, DoesNotDie) {
  EXPECT_DEATH(std::puts("alive"), "");
}

TEST(Deaths, HasTheWrongWords) {
  EXPECT_DEATH(assert(environment_counts), "something else");
}

TEST(Deaths, IsFollowedByARace) {
  EXPECT_DEATH(std::abort(), "");
  race();
}

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  testing::AddGlobalTestEnvironment(new Counting());
  if (std::getenv("OVERRIDE_FILTER") != nullptr && !testing::GTEST_FLAG(list_tests)) {
    testing::GTEST_FLAG(filter) = "Plain.Passes";
  }
  std::printf("%d failed\n", RUN_ALL_TESTS());
}
