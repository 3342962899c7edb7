// Seeds, replay files, and what happens when they no longer fit.
#include <gmock/gmock.h>

#include "sim/base/input_error.hpp"
#include "sim/base/random.hpp"
#include "sim/cli/run/replay_file.hpp"
#include "sim/report/json.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Finding find_bug(const std::string& scenario, Words options = {}) {
  options.insert(options.begin(), "check");
  options.insert(options.end(), {"--", test_program("host_scenarios"), scenario});
  return run_heddle(options).report.findings.at(0);
}

TEST(Replay, AFileGivesTheSameExecutionAndMachine) {
  const std::string path = scratch_folder() / "déjà vu.json";
  const Finding finding = find_bug("opposite_locks", {"--cpus", "7", "--save-replay", path});
  EXPECT_THAT(read_file(path), HasSubstr(R"("--cpus","7")"));
  EXPECT_EQ(run_heddle({"replay", path}).report.findings.at(0).trace_hash, finding.trace_hash);
  write_scratch_file("saved.json", "\xef\xbb\xbf" + read_file(path) + "\r\n");
  EXPECT_EQ(run_heddle({"replay", scratch_folder() / "saved.json"}).status, 1);
}

TEST(Replay, TheStandardInputComesAlong) {
  const Result found = run_heddle({"check", "--", test_program("reader")}, {"bad\0\xff", 5});
  const Finding& finding = found.report.findings.at(0);
  EXPECT_THAT(read_file(finding.replay_file), HasSubstr(R"("input":"62616400ff")"));
  const Finding again = replay(finding).report.findings.at(0);
  EXPECT_EQ(again.trace_hash, finding.trace_hash);
  EXPECT_EQ(replay(again).status, 1);
}

TEST(Replay, AFileIsReplayedWhereItWasRecorded) {
  const std::filesystem::path data = write_scratch_file("there/data.txt", "bad");
  const std::string saved = scratch_folder() / "elsewhere.json";
  const auto heddle_in = [](const std::string& folder, Words arguments) {
    arguments.insert(arguments.begin(), {"env", "-C", folder, built("bin/heddle")});
    return run_command(arguments);
  };
  heddle_in(data.parent_path(),
            {"check", "--save-replay", saved, "--", test_program("reader"), "data.txt"});
  const Result result = heddle_in(scratch_folder(), {"replay", saved, "--junit", "here.xml"});
  EXPECT_EQ(result.status, 1) << result.output;
  EXPECT_THAT(read_file(scratch_folder() / "here.xml"), HasSubstr("<failure"));
}

TEST(Replay, AFileNeedsNoSuppressionsBesideIt) {
  const std::string rules = write_scratch_file("gone.txt", "race");
  const Finding finding =
      run_heddle({"check", "--suppressions", rules, "--", test_program("flawed")})
          .report.findings.at(0);
  std::filesystem::remove(rules);
  const Finding again = run_heddle({"replay", finding.replay_file}).report.findings.at(0);
  EXPECT_EQ(again.kind, "out-of-bounds");
  EXPECT_EQ(replay(again).report.findings.at(0).trace_hash, finding.trace_hash);
}

TEST(Replay, AChangedProgramIsToldWhereItDiverged) {
  const Finding finding = find_bug("opposite_locks");
  const Result by_file = run_heddle(
      {"replay", finding.replay_file, "--", test_program("host_scenarios"), "atomic_waits"});
  EXPECT_EQ(by_file.status, 3);
  EXPECT_THAT(by_file.report.obstacles.at(0).message, HasSubstr("diverged at step"));
  Finding changed = finding;
  changed.replay.back() = "atomic_waits";
  EXPECT_EQ(replay(changed).report.obstacles.at(0).kind, "diverged");
}

TEST(Replay, ADebuggerStopsOnTheFailingThread) {
  if (run_command({"gdb", "--version"}).status != 0) GTEST_SKIP() << "gdb is not installed";
  const Finding finding = find_bug("relaxed_store");
  const Result result =
      run_command({built("bin/heddle"), "replay", finding.replay_file, "--debug"}, "kill\nquit\n");
  if (result.output.find("ptrace") != std::string::npos) GTEST_SKIP() << "ptrace is forbidden here";
  EXPECT_THAT(result.output, HasSubstr("ordering.cpp:" + std::to_string(finding.sites.at(0).line)));
  EXPECT_EQ(result.status, 3);
}

TEST(Replay, TheSameSeedGivesTheSameSearch) {
  EXPECT_EQ(find_bug("a_lost_update", {"--seed", "nightly-7"}).replay,
            find_bug("a_lost_update", {"--seed", "nightly-7"}).replay);
}

TEST(Replay, DamagedFilesAreRefusedWithThePlace) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "line 1"},
           {R"({"format": 1, "program": ["a"], "seed": "s1-00-x"})", "character 6"},
           {R"({"format": 1, "program": ["a", 3]})", "program[1] should be text"},
           {R"({"format": 1, "steps": [{"agent": -1}]})", "steps[0].agent"},
           {R"({"format": 1, "program": ["a"], "seed": "1", "input": "6"})", "input should be"},
           {R"({"format": 1, "program": ["a"], "seed": "1", "suppressions": "x"})",
            "suppressions, line 1"},
           {R"({"format": 99})", "format 99"},
           {R"({"format": 1, "verdict": "pass"})", "it is a report"}}) {
    const Result result = run_heddle({"replay", write_scratch_file("damaged.json", text)});
    EXPECT_EQ(result.status, 2) << text;
    EXPECT_THAT(result.output, HasSubstr(cause));
  }
}

TEST(Replay, MutatedFilesAreReadOrRefused) {
  const Finding finding = find_bug("opposite_locks");
  const std::array<std::string, 2> samples = {read_file(finding.replay_file),
                                              read_file(scratch_folder() / "report.json")};
  sim::Random random(1);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string text = samples[round % 2];
    text.replace(random.below(text.size()), random.below(4), 1, "\"[{-9.e\xff,"[random.below(9)]);
    try {
      round % 2 == 0 ? (void)sim::replay_from_json(text) : (void)sim::report_from_json(text);
    } catch (const sim::InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace heddle::test
