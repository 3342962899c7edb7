#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result check_with(const std::string& rules, const Words& program = {test_program("flawed")},
                  const std::string& command = "check") {
  Words arguments = {
      command, "--runs", "200", "--suppressions", write_scratch_file("known.txt", rules), "--"};
  arguments.insert(arguments.end(), program.begin(), program.end());
  return run_heddle(arguments);
}

TEST(Suppressions, TheSearchGoesOnPastAHiddenFinding) {
  const Result result = check_with("race function:vendor::*  # Theirs.");
  ASSERT_EQ(result.report.findings.size(), 1) << result.output;
  EXPECT_EQ(result.report.findings[0].kind, "out-of-bounds");
  EXPECT_EQ(result.report.suppressed.at(0).suppressed_by, "race function:vendor::*");
  EXPECT_THAT(result.output, HasSubstr("Suppressions hid 1 finding"));
  EXPECT_EQ(replay(result.report.findings[0]).report.findings.at(0).trace_hash,
            result.report.findings[0].trace_hash);
}

TEST(Suppressions, EveryConditionMustHold) {
  for (const char* rule :
       {"race file:flawed.cpp", "* stack:main", "race function:vendor::count_hit()",
        "\xEF\xBB\xBF# Saved on Windows\r\n\r\n\trace\tfile: \"cli/*.cpp\"\r\n"}) {
    EXPECT_FALSE(check_with(rule).report.found("race")) << rule;
  }
  for (const char* rule : {"leak", "race file:awed.cpp", "race function:main", "race test:Other.*",
                           "race function:vendor::count_hit function:clear_too_much"}) {
    EXPECT_TRUE(check_with(rule).report.found("race")) << rule;
  }
}

TEST(Findings, NameAGlobalVariable) {
  EXPECT_THAT(check_with("").report.findings.at(0).message,
              HasSubstr("at the global variable 'vendor::hits', between"));
}

TEST(Suppressions, ABadLineIsNamed) {
  for (const char* rule : {"rcae", "not-modelled", "race count_hit", "race file:", "expect",
                           "race file:a.cpp fun:b", "race file:a.cpp:15"}) {
    const Result result = check_with(std::string("leak\n") + rule);
    EXPECT_EQ(result.status, 2) << rule;
    EXPECT_THAT(result.output, HasSubstr("known.txt, line 2"));
  }
}

TEST(Suppressions, ABaselineHidesWhatWasThereAndNothingNew) {
  const std::string file = scratch_folder() / "baseline.txt";
  const std::string program = test_program("flawed");
  EXPECT_EQ(
      run_heddle({"check", "--runs", "50", "--write-suppressions", file, "--", program, "old"})
          .status,
      1);
  const std::string first = read_file(file);
  EXPECT_EQ(check_with(first, {program, "old"}).status, 0);
  EXPECT_TRUE(check_with(first).report.found("out-of-bounds"));

  run_heddle({"check", "--runs", "50", "--suppressions", file, "--write-suppressions", file, "--",
              program});
  EXPECT_THAT(read_file(file), testing::StartsWith(first));
  EXPECT_EQ(check_with(read_file(file)).report.suppressed.size(), 2);
}

TEST(Suppressions, ABaselineHidesEveryFailedTestAndNoExitElsewhere) {
  const std::string file = scratch_folder() / "tests.txt";
  const Words tests = {test_program("checked_tests"),
                       "--gtest_filter=Bad.BeforeLeavingWithSuccess:Bad.AlsoAlways"};
  run_heddle({"test", "--runs", "5", "--write-suppressions", file, "--", tests[0], tests[1]});
  EXPECT_EQ(check_with(read_file(file), tests, "test").status, 0);
  run_heddle({"check", "--runs", "5", "--write-suppressions", file, "--", "false"});
  EXPECT_EQ(check_with(read_file(file), {"false"}).status, 1);
}

TEST(Suppressions, ABaselineKeepsWhatItsFileHeld) {
  const std::string file = write_scratch_file("mine.txt", "leak  # Mine.");
  const Words command = {
      "check", "--runs", "50", "--write-suppressions", file, "--", test_program("flawed")};
  run_heddle(command);
  const std::string first = read_file(file);
  EXPECT_THAT(first, testing::AllOf(testing::StartsWith("leak  # Mine.\n"), HasSubstr("race")));
  run_heddle(command);
  EXPECT_EQ(read_file(file), first);
}

TEST(Suppressions, OneShardThatMeetsAnExpectationIsEnough) {
  const std::string rules = write_scratch_file("expected.txt", "expect crash test:Bad.*");
  constexpr int kShards = 12;
  Words merge = {built("bin/heddle"), "merge"};
  int missed = 0;
  for (int shard = 0; shard < kShards; ++shard) {
    merge.push_back(scratch_folder() / ("shard" + std::to_string(shard) + ".json"));
    missed += run_command({merge[0], "test", "--seed", "1", "--strategy", "random", "--runs",
                           std::to_string(kShards), "--shard",
                           std::to_string(shard) + "/" + std::to_string(kShards), "--suppressions",
                           rules, "--json", merge.back(), "--", test_program("checked_tests"),
                           "--gtest_filter=Bad.WithNoCheck"})
                  .status;
  }
  ASSERT_GT(missed, 0);
  const Result merged = run_command(merge);
  EXPECT_EQ(merged.status, 0) << merged.output;
}

TEST(Suppressions, AnUneditedTestCanExpectAFinding) {
  const Words tests = {test_program("checked_tests"),
                       "--gtest_filter=Bad.WithNoCheck:*.SkipsItself"};
  const Result met = check_with("expect crash test:Bad.*", tests, "test");
  EXPECT_EQ(met.status, 0) << met.output;
  const Result unmet = check_with("crash\nexpect deadlock", tests, "test");
  ASSERT_EQ(unmet.report.findings.size(), 1) << unmet.output;
  EXPECT_EQ(unmet.report.findings[0].test, "Bad.WithNoCheck");
  EXPECT_THAT(unmet.report.findings[0].message, HasSubstr("did not occur"));
}

}  // namespace
}  // namespace heddle::test
