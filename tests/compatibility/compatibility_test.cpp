// What each release wrote and offered must keep working. Every folder of releases/ holds one
// release's samples, which are never edited: if a test here fails, the product needs a migration.
#include <gmock/gmock.h>

#include <sstream>

#include "sim/cli/run/replay_file.hpp"
#include "sim/protocol/json.hpp"
#include "sim/report/json.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::vector<fs::path> samples(const std::string& ending) {
  std::vector<fs::path> paths;
  for (const auto& entry :
       fs::recursive_directory_iterator(source_file("tests/compatibility/releases"))) {
    if (entry.path().string().ends_with(ending)) paths.push_back(entry.path());
  }
  EXPECT_FALSE(paths.empty()) << ending;
  return paths;
}

// Later releases may add fields, and may lose or change none.
void expect_nothing_lost(const fs::path& sample, const std::string& rewritten) {
  const auto changes =
      sim::json::Value::diff(sim::json::parse(read_file(sample)), sim::json::parse(rewritten));
  for (const auto& change : changes) {
    EXPECT_TRUE(change["op"] == "add" || change["path"] == "/format") << sample << change.dump();
  }
}

TEST(Released, ReportsOpenWholeAndMerge) {
  for (const fs::path& path : samples(".report.json")) {
    const Report report = sim::report_from_json(read_file(path));
    expect_nothing_lost(path, sim::to_json(report));
    const Result merged = run_heddle({"merge", path});
    EXPECT_NE(merged.status, 2) << merged.output;
    EXPECT_EQ(merged.report.findings.size(), report.findings.size()) << path;
    EXPECT_EQ(merged.report.executions, report.executions) << path;
  }
}

TEST(Released, ReplayFilesOpenWholeAndGiveTheirFinding) {
  for (const fs::path& path : samples(".replay.json")) {
    sim::ReplayFile file = sim::replay_from_json(read_file(path));
    expect_nothing_lost(path, sim::to_json(file));
    Words command = {"replay", path, "--", test_program("recorded")};
    command.insert(command.end(), file.program.begin() + 1, file.program.end());
    const Result result = run_heddle(command);
    ASSERT_EQ(result.status, 1) << path << result.output;
    EXPECT_EQ(result.report.findings[0].kind, file.kind) << path;
    EXPECT_EQ(result.report.findings[0].trace_hash, file.trace_hash) << path;
  }
}

TEST(Released, SuppressionsStillHide) {
  for (const fs::path& path : samples("suppressions.txt")) {
    const Result result = run_heddle({"check", "--runs", "200", "--suppressions", path, "--",
                                      test_program("recorded"), "locks"});
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_EQ(result.report.suppressed.size(), 2);
  }
}

TEST(Released, AProgramWithTheirProbesIsToldToRebuild) {
  const std::string source = write_scratch_file("stale.c", R"(
    __attribute__((weak)) void heddle_probe_present(const void* code);
    int main(void) { heddle_probe_present(main); })");
  ASSERT_EQ(run_command({"cc", "-fPIC", source, "-o", source + ".exe"}).status, 0);
  const Result result = run_heddle({"check", "--", source + ".exe"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.output, HasSubstr("Rebuild it"));
}

// A line is a command and then its options.
TEST(Released, CommandsKeepTheirOptions) {
  for (const fs::path& path : samples("commands.txt")) {
    std::istringstream lines(read_file(path));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string command;
      words >> command;
      const Result help = run_command({built("bin/heddle"), command, "--help"});
      EXPECT_THAT(help.output, HasSubstr("heddle " + command));
      for (std::string option; words >> option;) {
        EXPECT_THAT(help.output, testing::ContainsRegex(option + "[ ,{\n]")) << command;
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
