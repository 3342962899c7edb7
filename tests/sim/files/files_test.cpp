// Checks that calls wait as they should, that real files are safe, and that input arrives whole.
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

class Waiting : public testing::TestWithParam<ListedScenario> {};

TEST_P(Waiting, GetsItsVerdict) {
  const bool passes = GetParam().expected == "pass";
  expect_verdict(GetParam(), {"--runs", passes ? "50" : "500"});
  // The real kernel must agree with what the scenario requires.
  if (passes) {
    EXPECT_EQ(run_command(GetParam().command).status, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Waiting, testing::ValuesIn(scenarios_of("waiting_scenarios")),
                         testing::PrintToStringParamName());

// Runs a line of shell in a new folder, whose files must stay as they were. In that line,
// `check SCENARIO` checks a scenario of routes.cpp.
Result run_in_folder(const std::string& line) {
  std::filesystem::remove_all(scratch_folder() / "folder");
  const std::filesystem::path kept = write_scratch_file("folder/kept", "old");
  const std::string doomed = write_scratch_file("folder/doomed", "old");
  const std::string start = R"(cd "$0"; heddle=$1 program=$2 old_kernel=$3
    check() { ${wrapper:+"$wrapper"} "$heddle" check --seed 1 --jobs 2 --runs 20 $options -- "$program" "$@"; }
  )";
  Result result = run_command({"bash", "-c", start + line, kept.parent_path(), built("bin/heddle"),
                               test_program("file_scenarios"), test_program("old_kernel")});
  EXPECT_EQ(read_file(kept), "old") << line;
  EXPECT_TRUE(std::filesystem::exists(doomed)) << line;
  return result;
}

void expect_status(const std::string& line, int status, const std::string& words = "") {
  const Result result = run_in_folder(line);
  EXPECT_EQ(result.status, status) << line << "\n" << result.output;
  EXPECT_THAT(result.output, HasSubstr(words)) << line;
}

bool kernel_dispatches_system_calls() {
  return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0;
}

TEST(RealFiles, AreSafeByEveryFunctionOnAnyKernel) {
  for (const std::string route :
       {"through_a_deep_plugin", "through_the_handle_of_libc", "through_versioned_names",
        "through_syscall", "through_a_reopened_stream",
        "through_an_inherited_descriptor 3<>kept"}) {
    expect_status("check " + route, 0);
    expect_status("wrapper=$old_kernel check " + route, 0);
  }
}

TEST(RealFiles, AreGuardedByTheKernel) {
  if (syscall(SYS_landlock_create_ruleset, 0, 0, 1) < 2) GTEST_SKIP() << "There is no Landlock.";
  expect_status("check through_the_inside_of_libc", 0);
}

TEST(SystemCallInstructions, ReachTheModels) {
  if (!kernel_dispatches_system_calls()) GTEST_SKIP() << "The kernel cannot catch them.";
  expect_status("check through_the_instruction", 0);
  expect_status("options=--fork check through_the_instruction", 0);
  expect_status("options='--cpus 5' check instructions_reach_the_models", 0);
}

TEST(PrivateFiles, AreSeenByTheLibraryAndTheLoader) {
  expect_status("wrapper=$old_kernel check walking_changed_folders", 3, "glob");
  if (!kernel_dispatches_system_calls()) GTEST_SKIP() << "The kernel cannot catch their calls.";
  expect_status("check walking_changed_folders", 0);
  expect_status("check loading_a_copied_plugin", 0);
}

TEST(Input, ArrivesWholeByEveryRoute) {
  for (const std::string line :
       {"slowly | check reading_standard_input", "slowly | check reading_a_path /dev/stdin",
        "check reading_a_path <(slowly)", "check reading_descriptor_3 3< <(slowly)",
        "mkfifo named; slowly >named & check reading_a_path named",
        "seq 2 >lines; check reading_descriptor_3 3<lines"}) {
    expect_status("slowly() { echo 1; sleep 0.2; echo 2; }; " + line, 0);
  }
}

TEST(Input, IsNotWaitedForUnlessItIsRead) {
  expect_status("mkfifo silent; options='--stall 1h' check reading_nothing <>silent", 0);
  expect_status("yes | check reading_nothing", 0);
}

TEST(Input, ThatDoesNotEndIsRefused) {
  expect_status("mkfifo silent; options='--stall 0.3s' check reading_standard_input <>silent", 3,
                "reads standard input, which did not end");
  expect_status("check reading_standard_input </dev/zero", 3, "is a device");
  expect_status("check reading_standard_input <>/dev/ptmx", 3, "is a terminal");
}

TEST(PrivateFiles, AreFollowedByAnEarlierReader) {
  expect_status("printf a >log; check following_a_file_that_grows", 0, "pass");
}

TEST(RealFiles, KeepTheirAttributes) {
  expect_status("printf a >log; check setting_the_flags_of_a_file", 3, "ioctl");
}

TEST(CallsOnPaths, Interleave) {
  expect_status("options='--strategy dpor' check creating_a_file_if_it_is_missing", 1, "creators");
}

TEST(LimitsOfTheCheck, AreNotBlamedOnTheProgram) {
  expect_status("truncate -s 4000000 large; ulimit -f 2000; check updating_a_file", 3, "ulimit -f");
  expect_status("ulimit -f 2000; check writing_a_large_file", 3, "ulimit -f");
  expect_status("check opening_too_many_files", 3, "Heddle's own");
}

TEST(LimitsOfTheCheck, LeaveTheEndOfTheOutput) {
  expect_status("check printing_much", 1, "the last words");
  expect_status("ulimit -f 2000; check printing_much", 1, "the last words");
}

}  // namespace
}  // namespace heddle::test
