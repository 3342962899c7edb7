// Checks the scenarios with the real `heddle`, and runs the correct ones on the real C library too.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

class PosixScenarios : public testing::TestWithParam<ListedScenario> {};

TEST_P(PosixScenarios, GetTheirVerdict) {
  if (GetParam().expected != "pass") expect_verdict(with_bug(GetParam()), {"--runs", "300"});
  expect_verdict(with_fix(GetParam()), {"--runs", "40"});
}

INSTANTIATE_TEST_SUITE_P(Probed, PosixScenarios, testing::ValuesIn(scenarios_of("posix_scenarios")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Plain, PosixScenarios,
                         testing::ValuesIn(scenarios_of("plain_posix_scenarios")),
                         testing::PrintToStringParamName());

TEST(RealCLibrary, AgreesWithEveryCorrectScenario) {
  for (const ListedScenario& scenario : scenarios_of("plain_posix_scenarios")) {
    const Result result = run_command(with_fix(scenario).command);
    EXPECT_EQ(result.status, 0) << scenario << ": " << result.output;
  }
}

// `setup` is a command of the shell.
Result check_after(const std::string& setup, const Words& arguments) {
  Words command = {"sh", "-c", setup + " && exec \"$@\"", "sh", built("bin/heddle"), "check"};
  command.insert(command.end(),
                 {"--jobs", "1", "--runs", "5", "--", test_program("posix_scenarios")});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_command(command);
}

bool stack_limit_can_be_lifted() {
  rlimit limit = {};
  return getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_max == RLIM_INFINITY;
}

TEST(StackLimit, SizesEveryThread) {
  const std::string setup = "ulimit -s 1024";
  EXPECT_EQ(check_after(setup, {"deep_threads", "1000", "1000"}).status, 0);
  EXPECT_THAT(check_after(setup, {"deep_threads", "1100", "1"}).output,
              HasSubstr("the main thread needs more than its 1 MiB"));
  EXPECT_THAT(check_after(setup, {"deep_threads", "1", "1100"}).output,
              HasSubstr("thread 1 needs more than its 1 MiB"));
}

TEST(StackLimit, ThatTheProgramRaisesGrowsOnlyTheMainThread) {
  const std::string setup = "ulimit -S -s 1024";
  EXPECT_EQ(check_after(setup, {"deep_threads", "2000", "1", "2048"}).status, 0);
  EXPECT_THAT(check_after(setup, {"deep_threads", "1", "2000", "2048"}).output,
              HasSubstr("thread 1 needs"));
}

TEST(StackLimit, ThatIsUnlimitedGivesOtherThreadsTwoMebibytes) {
  if (!stack_limit_can_be_lifted()) GTEST_SKIP() << "The hard limit forbids it.";
  const std::string setup = "ulimit -s unlimited";
  EXPECT_EQ(check_after(setup, {"deep_threads", "100000", "2000"}).status, 0);
  EXPECT_THAT(check_after(setup, {"deep_threads", "1", "2100"}).output, HasSubstr("its 2 MiB"));
}

TEST(StackLimit, OfOpenMpThreadsFollowsTheEnvironment) {
  EXPECT_EQ(check_after("export OMP_STACKSIZE=20M", {"deep_openmp_threads"}).status, 0);
  EXPECT_THAT(check_after("export OMP_STACKSIZE=16384", {"deep_openmp_threads"}).output,
              HasSubstr("its 16 MiB"));
}

}  // namespace
}  // namespace heddle::test
