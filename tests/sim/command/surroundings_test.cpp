// A replay shows the program what it saw when it was recorded, wherever it now is.
#include "tests/sim/command/script.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Records a failure in the folder `old`, and gives the line that the program printed.
std::string record_in_old_folder() {
  run_in_test_folder(
      R"sh(mkdir -p old/bin && cd old && cp "$(command -v surrounded)" bin && : > data
    SURROUNDED_MODE=fast check --json ../report.json --save-replay saved.json -- bin/surrounded data)sh");
  return report_in_test_folder("report.json").findings.at(0).output;
}

void expect_replay(const std::string& script, const std::string& line) {
  const Result result = run_in_test_folder(script);
  EXPECT_EQ(result.status, 1) << script;
  EXPECT_THAT(result.output, HasSubstr(line)) << script;
}

TEST(Surroundings, AMovedProjectSeesItsRecordedPathsAndHeap) {
  const std::string line = record_in_old_folder();
  ASSERT_THAT(line, HasSubstr("/old/bin/surrounded fast 0x"));
  const std::string far = std::string(120, 'f');
  expect_replay("mv old " + far + " && cd " + far + " && heddle replay saved.json", line);
  expect_replay("cd " + far + " && heddle replay saved.json -- \"$PWD/bin/surrounded\" data", line);
}

TEST(Surroundings, AProgramThatMovedAloneKeepsItsArguments) {
  const std::string line = record_in_old_folder();
  expect_replay("mv old/bin/surrounded renamed && cd old && heddle replay saved.json -- ../renamed",
                line);
  expect_replay("mv renamed surrounded && mv old/saved.json . && heddle replay saved.json", line);
}

TEST(Surroundings, ArgumentsAndVariablesAreKeptByteForByte) {
  run_in_test_folder(R"sh(cp "$(command -v surrounded)" . && name=$'donn\xe9es' && : > $name
    SURROUNDED_MODE=$name SURROUNDED_TOKEN=hush UNREAD=quiet \
      check --json report.json -- ./surrounded $name)sh");
  const Finding finding = report_in_test_folder("report.json").findings.at(0);
  const Result again = replay(finding);
  EXPECT_EQ(again.status, 1) << again.output;
  EXPECT_THAT(again.output, HasSubstr(" donn\351es 0x"));
  EXPECT_THAT(read_file(finding.replay_file), Not(testing::ContainsRegex("hush|quiet")));
}

}  // namespace
}  // namespace heddle::test
