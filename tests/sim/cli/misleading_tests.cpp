// A GoogleTest binary whose names and output could mislead `heddle test`. Many of these fail.
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

namespace {

bool is_set(const char* variable) {
  return std::getenv(variable) != nullptr;
}

int racy_count = 0;

// Prints what looks like a listing of tests, and races if asked to.
const bool kBeforeMain = [] {
  if (!is_set("WRITE_NO_RESULTS")) std::puts("Imaginary.\n  Test");
  if (!is_set("RACE_BEFORE_MAIN")) return true;
  std::thread other([] { ++racy_count; });
  ++racy_count;
  other.join();
  return true;
}();

TEST(Plain, Passes) {
  EXPECT_TRUE(kBeforeMain);
}

TEST(Plain, Throws) {
  throw std::runtime_error("on purpose");
}

TEST(Plain, Skips) {
  GTEST_SKIP();
}

TEST(Plain, LeavesNoDescriptorForResults) {
  const rlimit none = {};
  EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
}

TEST(Plain, FailsAfterAnExpectedFailureAndLeaves) {
  EXPECT_NONFATAL_FAILURE(ADD_FAILURE() << "expected", "expected");
  ADD_FAILURE() << "real";
  std::exit(0);
}

// GoogleTest writes the key as the name of an attribute, which spoils its XML.
struct BadProperty : testing::Test {
  static void SetUpTestSuite() { RecordProperty("GPU name", "none"); }
};
TEST_F(BadProperty, Skips) {
  GTEST_SKIP();
}

// There is one test for each processor.
struct Workers : testing::TestWithParam<unsigned> {};
TEST_P(Workers, FitTheTable) {
  EXPECT_LE(GetParam(), 5U);
}
INSTANTIATE_TEST_SUITE_P(Each, Workers,
                         testing::Range(1U, std::thread::hardware_concurrency() + 1));

TEST(Watchdog, IsDisarmedBeforeDeathTests) {
  EXPECT_EQ(alarm(0), 0U);
}

TEST(NamedDeathTest, StartsAProcess) {
  EXPECT_EQ(std::system("true"), 0);
}

TEST(NamedDeathTest, FailsPlainly) {
  FAIL();
}

void print_failure() {
  std::puts("imaginary.cpp:7: Failure\nFailed");
}

void print_failure_and_fail() {
  print_failure();
  ADD_FAILURE() << "<déjà> ]]> & vu";
}

TEST(Prints, APassAndLeaves) {
  std::puts("[       OK ] Prints.APassAndLeaves (0 ms)");
  std::exit(0);
}

TEST(Prints, AFailureAndLeaves) {
  print_failure();
  std::exit(0);
}

TEST(Prints, AFailureAndExits) {
  print_failure();
  std::exit(1);
}

TEST(Prints, AFailureAndPasses) {
  print_failure();
}

TEST(Prints, AFailureAndFails) {
  print_failure_and_fail();
}

TEST(Prints, AFailureAndFailsAndLeaves) {
  print_failure_and_fail();
  std::exit(0);
}

TEST(Prints, ASkipAndSometimesFails) {
  std::puts("[  SKIPPED ] Prints.ASkipAndSometimesFails (0 ms)");
  std::atomic<int> count = 0;
  std::thread other([&] { count = count + 1; });
  count = count + 1;
  other.join();
  EXPECT_EQ(count, 2);
}

struct BadSetUp : testing::Test {
  static void SetUpTestSuite() { FAIL(); }
};
TEST_F(BadSetUp, IsNeverRun) {}

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  if (is_set("WRITE_NO_RESULTS")) {
    testing::GTEST_FLAG(output) = "";
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_xml_generator());
  }
  const int status = RUN_ALL_TESTS();
  return is_set("DROP_STATUS") ? 0 : status;
}
