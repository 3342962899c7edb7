// A GoogleTest binary for `heddle test`. Some of these are meant to fail.
#include <atomic>
#include <mutex>
#include <thread>

#include "heddle/check.hpp"

namespace {

int add_twice_without_a_lock() {
  std::atomic<int> count = 0;
  std::thread other([&] { count = count + 1; });
  count = count + 1;
  other.join();
  return count;
}

TEST(Good, CapturesAreInputsOnly) {
  int touched = 0;
  const heddle::Report report = heddle::check({.runs = 40, .needs_gpu = false}, [&] {
    EXPECT_EQ(touched++, 0);
    EXPECT_GE(add_twice_without_a_lock(), 1);
  });
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_EQ(report.executions, touched == 0 ? 40 : 1);
}

TEST(Good, NeedsAGpu) {
  EXPECT_TRUE(heddle::check({.runs = 2}, [] {}).passed());
}

TEST(Simulated, ExpectsAFinding) {
  const heddle::Report report = heddle::check({}, [] {
    std::mutex mutex;
    mutex.lock();
    mutex.lock();
  });
  EXPECT_TRUE(report.found("deadlock"));
}

TEST(Simulated, SkipsItself) {
  GTEST_SKIP() << "not today";
}

TEST(Simulated, DISABLED_IsDisabled) {
  FAIL();
}

TEST(Simulated, Dies) {
  EXPECT_DEATH(std::abort(), "");
}

TEST(Bad, InsideACheck) {
  EXPECT_TRUE(heddle::check({.runs = 5, .needs_gpu = false}, [] {}).passed());
  (void)heddle::check({.needs_gpu = false}, [] { EXPECT_EQ(add_twice_without_a_lock(), 2); });
}

TEST(Bad, AfterWorkThatDependsOnRealTime) {
  const auto count_to = [](uint64_t end) {
    static uint64_t count;
    for (count = 0; count < end;) ++count;
  };
  const double seconds = heddle::check({.runs = 1, .needs_gpu = false}, [] {}).seconds;
  count_to(static_cast<uint64_t>(seconds * 1e9) % 1'000'000);
  (void)heddle::check({.needs_gpu = false}, [&] {
    count_to(10'000);
    EXPECT_EQ(add_twice_without_a_lock(), 2);
  });
}

TEST(Bad, Always) {
  (void)heddle::check({.needs_gpu = false}, [] { EXPECT_EQ(1 + 1, 3); });
}

TEST(Bad, BeforeADeath) {
  EXPECT_EQ(1 + 1, 3);
  EXPECT_DEATH(std::abort(), "");
}

TEST(Bad, BeforeLeavingWithSuccess) {
  EXPECT_EQ(1 + 1, 3);
  std::exit(0);
}

TEST(Bad, LeavesWithSuccess) {
  std::exit(0);
}

TEST(Bad, AlsoAlways) {
  FAIL();
}

TEST(Bad, AlsoAlwaysAlike) {
  FAIL() << "too";
}

TEST(Bad, GivesABadOption) {
  (void)heddle::check({.strategy = "luck", .needs_gpu = false}, [] {});
}

TEST(Bad, SkipsInsideACheck) {
  (void)heddle::check({.needs_gpu = false}, [] { GTEST_SKIP() << "not here"; });
}

TEST(Bad, FailsInTheWordsOfASkip) {
  for (const char* words : {"the body skipped the test: no", "a test assertion failed: no"}) {
    const heddle::Report report =
        heddle::check({.runs = 1, .needs_gpu = false}, [&] { heddle::fail(words); });
    EXPECT_EQ(report.findings.at(0).cause, "check-body-failed");
  }
}

TEST(Bad, HasThreadsBesideACheck) {
  (void)heddle::check({.runs = 1, .needs_gpu = false}, [] {});
  EXPECT_GE(add_twice_without_a_lock(), 1);
}

TEST(Bad, NotYet) {
  EXPECT_GE(add_twice_without_a_lock(), 1);
}

class Guard : public testing::Environment {
  void SetUp() override {
    if (std::getenv("SKIP_ALL") != nullptr) GTEST_SKIP() << "no card";
  }
};
const testing::Environment* const kGuard = testing::AddGlobalTestEnvironment(new Guard());

TEST(Bad, WithNoCheck) {
  EXPECT_EQ(add_twice_without_a_lock(), 2) << "an update was lost";
}

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  if (!testing::GTEST_FLAG(list_tests)) {
    if (std::getenv("LEAVE_EARLY") != nullptr) return 0;
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    if (std::getenv("SAY_NOTHING") != nullptr) {
      delete listeners.Release(listeners.default_result_printer());
    }
  }
  return RUN_ALL_TESTS();
}
