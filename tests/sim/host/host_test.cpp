// Checks every scenario with the real `heddle`, and what the reports say about some of them.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result check(const std::string& name, Words options = {},
             const std::string& program = "host_scenarios") {
  options.insert(options.begin(), "check");
  options.insert(options.end(), {"--", test_program(program), name});
  return run_heddle(options);
}

std::string text_at(const Site& site) {
  std::istringstream lines(read_file(site.file));
  std::string line;
  for (int number = 0; number < site.line; ++number) std::getline(lines, line);
  return line;
}

class Scenarios : public testing::TestWithParam<ListedScenario> {};

TEST_P(Scenarios, GetTheirVerdict) {
  const bool passes = GetParam().expected == "pass";
  expect_verdict(GetParam(), {"--runs", passes ? "200" : "1000", "--time", passes ? "2s" : "1m",
                              "--max-polls", "100k"});
}

INSTANTIATE_TEST_SUITE_P(Probed, Scenarios, testing::ValuesIn(scenarios_of("host_scenarios")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Plain, Scenarios, testing::ValuesIn(scenarios_of("plain_scenarios")),
                         testing::PrintToStringParamName());

TEST(HostReports, ADeadlockNamesEachThreadAndItsLine) {
  const Finding finding = check("opposite_locks").report.findings.at(0);
  ASSERT_EQ(finding.sites.size(), 3);
  EXPECT_THAT(finding.sites[0].what, HasSubstr("to end"));
  EXPECT_EQ(finding.sites[1].what, "waits for a mutex that thread 2 holds");
  EXPECT_EQ(finding.sites[2].what, "waits for a mutex that thread 1 holds");
  EXPECT_THAT(text_at(finding.sites[1]), HasSubstr("the second lock"));
  EXPECT_EQ(finding.preemptions, 1);
  EXPECT_FALSE(finding.last_steps.empty());
}

TEST(HostReports, ADeadlockNamesUnfinishedTasks) {
  EXPECT_THAT(check("a_promise_never_kept").report.findings.at(0).message,
              HasSubstr("'keep the promise' began and never completed"));
}

TEST(HostReports, ARaceGivesBothAccesses) {
  const Finding finding = check("relaxed_store").report.findings.at(0);
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the consumer's read"));
  EXPECT_THAT(text_at(finding.sites.at(1)), HasSubstr("the producer's write"));
}

TEST(HostReports, ALivelockGivesTheLineOfItsAtomic) {
  const Finding finding = check("an_endless_spin", {"--max-polls", "1k"}).report.findings.at(0);
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the endless spin"));
}

TEST(HostReports, AUseAfterFreeGivesTheBlocksLife) {
  const Finding finding = check("reading_freed_memory").report.findings.at(0);
  EXPECT_THAT(text_at(finding.sites.at(0)), HasSubstr("the stale read"));
  EXPECT_THAT(text_at(finding.sites.at(1)), HasSubstr("the free"));
  EXPECT_THAT(text_at(finding.sites.at(2)), HasSubstr("the allocation"));
}

TEST(HostReports, ACrashGivesItsLineCauseAndOutput) {
  EXPECT_THAT(text_at(check("a_null_pointer").report.findings.at(0).sites.at(0)),
              HasSubstr("the null store"));
  EXPECT_THAT(check("a_stack_overflow").output, HasSubstr("needs more than its 8 MiB of stack"));
  EXPECT_EQ(check("a_failed_assertion").report.findings.at(0).output, "printed first\n");
  EXPECT_THAT(check("an_escaped_exception").output,
              HasSubstr("std::runtime_error: the <disk> is \\x1b[31mfull"));
}

TEST(HostOptions, KeepGoingCollectsEachFindingOnce) {
  const Report report = check("two_races", {"--keep-going", "--runs", "50"}).report;
  EXPECT_EQ(report.executions, 50);
  ASSERT_EQ(report.findings.size(), 2);
  const Report again = replay(report.findings[1]).report;
  EXPECT_EQ(again.findings.at(1).trace_hash, report.findings[1].trace_hash);
}

TEST(HostOptions, AnIgnoredKindIsNoFinding) {
  EXPECT_EQ(check("two_races", {"--ignore", "race", "--runs", "50"}).status, 0);
}

TEST(HostOptions, AnIgnoredKindThatEndsExecutionsGetsANote) {
  const Result result = check("relocking", {"--ignore", "deadlock", "--runs", "5"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.report.notes, testing::Contains(HasSubstr("early in an ignored deadlock")));
}

TEST(HostFiles, ExploringLeavesThemAloneAndRunningDoesNot) {
  const std::filesystem::path log = write_scratch_file("files/log", "log");
  const std::string doomed = write_scratch_file("files/doomed", "bye");
  const Words program = {"--", test_program("host_scenarios"), "changing_files", log.parent_path()};
  Words command = {"check", "--runs", "40"};
  command.insert(command.end(), program.begin(), program.end());
  const Result explored = run_heddle(command);
  EXPECT_EQ(explored.status, 0) << explored.output;
  EXPECT_EQ(read_file(log), "log");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(log.parent_path()), {}), 2);

  command.erase(command.begin(), command.begin() + 3);
  command.insert(command.begin(), "run");
  EXPECT_EQ(run_heddle(command).status, 0);
  EXPECT_EQ(read_file(log), "log more, unflushed");
  EXPECT_FALSE(std::filesystem::exists(doomed));
}

TEST(HostFiles, LinksAndFoldersBehaveAsRealOnesAndLeadNowhereReal) {
  namespace fs = std::filesystem;
  const fs::path log = write_scratch_file("linked/log", "log");
  const fs::path kept = write_scratch_file("linked/sub/kept", "kept");
  const fs::path inside = write_scratch_file("linked/full/inside", "");
  const fs::perms permissions = fs::status(kept).permissions();
  const Words program = {test_program("host_scenarios"), "changing_links_and_folders",
                         log.parent_path()};
  const Result explored =
      run_heddle({"check", "--runs", "40", "--", program[0], program[1], program[2]});
  EXPECT_EQ(explored.status, 0) << explored.output;
  EXPECT_EQ(read_file(log), "log");
  EXPECT_EQ(fs::status(kept).permissions(), permissions);
  EXPECT_TRUE(fs::exists(inside));
  const std::string temporary =
      "TMPDIR=" + fs::path(write_scratch_file("own/file", "")).parent_path().string();
  EXPECT_EQ(run_command({"env", temporary, program[0], program[1], program[2]}).status, 0);
}

TEST(HostFiles, EveryExecutionGetsTheSameInput) {
  const std::string program = test_program("host_scenarios");
  EXPECT_EQ(run_heddle({"check", "--jobs", "2", "--", program, "echoing"}, "42").status, 0);
  EXPECT_EQ(run_heddle({"run", "--cpus", "9", "--", program, "echoing"}, "42").output, "cpus 9\n");
}

TEST(HostLimits, ALoopWithNoSchedulingPointIsLocated) {
  const Result result = check("looping_unseen", {"--stall", "0.3s"});
  ASSERT_EQ(result.status, 3) << result.output;
  EXPECT_THAT(result.report.obstacles.at(0).message, HasSubstr("--stall"));
  EXPECT_THAT(result.output, HasSubstr("looping_unseen"));
}

TEST(HostLimits, ABudgetThatEndsInAHangIsNoPass) {
  EXPECT_EQ(check("looping_unseen", {"--time", "0.3s"}).status, 3);
  EXPECT_EQ(check("printing_without_end", {"--time", "0.3s"}).status, 3);
}

TEST(HostLimits, EndlessAllocationIsStopped) {
  const Result result = check("allocating_without_end", {"--host-memory", "200M"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.output, HasSubstr("--host-memory"));
}

TEST(Exit, RunsTheDestructorsOfModules) {
  const Result result = check("", {"--runs", "1"}, "failing_destructor");
  ASSERT_EQ(result.status, 1) << result.output;
  EXPECT_THAT(result.output, HasSubstr("last_words"));
}

TEST(Forking, FindsWhatRestoringInPlaceFinds) {
  const Words options = {"--seed", "3", "--jobs", "1", "--strategy", "random"};
  Words forking = options;
  forking.emplace_back("--fork");
  const Result restored = check("a_static_dies_under_a_thread", options);
  const Result forked = check("a_static_dies_under_a_thread", forking);
  EXPECT_EQ(forked.report.findings.at(0).trace_hash, restored.report.findings.at(0).trace_hash);
  EXPECT_EQ(forked.report.executions, restored.report.executions);
}

TEST(Limits, AnEndlessExecutionIsNotLostWhenTimeRunsOut) {
  const Result result =
      check("a_rare_endless_loop", {"--time", "8s", "--max-steps", "1e15", "--host-memory", "1T"});
  ASSERT_EQ(result.status, 3) << result.output;
  EXPECT_THAT(result.report.obstacles.at(0).message, HasSubstr("--time"));
}

TEST(Reports, AStackGoesOnAboveCallOnce) {
  const Finding race = check("a_race_inside_call_once").report.findings.at(0);
  const Site& write = race.sites.at(race.sites[0].who == "the main thread" ? 0 : 1);
  EXPECT_THAT(write.stack,
              testing::Contains(testing::Field(&Frame::function, "a_race_inside_call_once()")));
}

}  // namespace
}  // namespace heddle::test
