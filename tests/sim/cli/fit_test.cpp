#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

TEST(Fit, FindsThePeakOfTheWorstSchedule) {
  const Result result =
      run_heddle({"fit", "--runs", "50", "--", test_program("sized"), "overlapping"});
  EXPECT_EQ(result.report.fit_bytes, uint64_t{26} << 30) << result.output;
  ASSERT_EQ(result.report.peak_allocations.size(), 2);
  EXPECT_THAT(result.report.peak_allocations[1].file, testing::EndsWith("sized.cpp"));
}

TEST(Fit, SearchesWhenTheProgramTakesWhatThereIs) {
  const Result result = run_heddle({"fit", "--runs", "1", "--", test_program("sized"), "adapting"});
  EXPECT_EQ(result.report.fit_bytes, 64 << 20) << result.output;
}

TEST(Fit, GivesNoSizeForAProgramWithAFinding) {
  const Result result = run_heddle({"fit", "--", test_program("host_scenarios"), "relocking"});
  EXPECT_EQ(result.status, 1);
  EXPECT_FALSE(result.report.fit_bytes.has_value());
}

}  // namespace
}  // namespace heddle::test
