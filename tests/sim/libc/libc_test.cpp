// The C library's functions declare exactly the bytes that they touch, fortified or not.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

class LibraryCalls : public testing::TestWithParam<const char*> {
 protected:
  static Result run(const Words& arguments) {
    Words command = {"run", "--", test_program(GetParam())};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_heddle(command);
  }

  // Whether the call races with an access ("r" or "w") to one byte of its buffer.
  static bool races(const std::string& call, const std::string& access, int index) {
    const Result result = run({call, access, std::to_string(index)});
    if (result.report.passed()) return false;
    EXPECT_EQ(result.report.findings.at(0).kind, "race") << call;
    return true;
  }
};

TEST_P(LibraryCalls, TouchTheirBytesAndNoOthers) {
  std::istringstream list(run({"--list"}).output);
  int calls = 0;
  std::string call;
  for (int touched = 0, written = 0; list >> call >> touched >> written; ++calls) {
    if (touched == 0) continue;
    EXPECT_TRUE(races(call, "w", touched - 1)) << call;
    EXPECT_FALSE(races(call, "w", touched)) << call;
    EXPECT_EQ(races(call, "r", touched - 1), written == touched) << call;
  }
  EXPECT_GT(calls, 50);
}

TEST_P(LibraryCalls, RaceOnTheirHiddenState) {
  for (const char* call :
       {"strtok", "localtime", "gmtime", "ctime", "asctime", "setenv", "drand48"}) {
    const Result result = run({call, "twice"});
    ASSERT_EQ(result.report.findings.size(), 1) << call;
    EXPECT_EQ(result.report.findings[0].kind, "race");
    EXPECT_THAT(result.report.findings[0].message,
                testing::HasSubstr(call == std::string("ctime") ? "localtime" : call));
  }
  EXPECT_TRUE(run({"reentrant_forms", "twice"}).report.passed());
}

INSTANTIATE_TEST_SUITE_P(All, LibraryCalls,
                         testing::Values("libc_calls_fortified_0", "libc_calls_fortified_2"));

TEST(Boost, IsModelledOrRefused) {
  const std::vector<ListedScenario> scenarios = scenarios_of("boost_scenarios");
  EXPECT_EQ(scenarios.size(), 2);
  for (const ListedScenario& scenario : scenarios) expect_verdict(scenario, {"--runs", "100"});
}

}  // namespace
}  // namespace heddle::test
