// The modelled cuBLAS and cuDNN, and footprint mode, through the real `heddle`.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

Words lines_of(const std::string& text, const std::string& prefix = "") {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(prefix)) lines.push_back(line);
  }
  return lines;
}

// Its parameter is "NAME EXPECTED".
class LibraryScenarios : public testing::TestWithParam<std::string> {};

std::string name_in(const std::string& line) {
  return line.substr(0, line.find(' '));
}

TEST_P(LibraryScenarios, GetTheirVerdict) {
  const std::string name = name_in(GetParam());
  const Result result = run_heddle({"check", "--runs", "40", "--kernels",
                                    name.starts_with("footprint_") ? "footprint" : "run", "--",
                                    test_program("library_scenarios"), name});
  SCOPED_TRACE(result.output);
  const auto& found = result.status == 1 ? result.report.findings : result.report.obstacles;
  EXPECT_EQ(name + " " + (result.status == 0 ? "pass" : found.at(0).kind), GetParam());
  if (result.status != 1) return;
  EXPECT_EQ(replay(found[0]).report.findings.at(0).trace_hash, found[0].trace_hash);
}

INSTANTIATE_TEST_SUITE_P(
    All, LibraryScenarios,
    testing::ValuesIn(lines_of(run_command({test_program("library_scenarios"), "--list"}).output)),
    [](const auto& info) { return name_in(info.param); });

TEST(LibraryTranscript, RaisesNoAlarm) {
  const Result result = run_heddle({"run", "--", test_program("library_transcript")});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(
      lines_of(result.output, "= "),
      testing::IsSupersetOf({"= null handle: 1, 0.0000", "= small lda: 7, 0.0000",
                             "= small workspace: 2000, 0.0000", "= direct algorithm: 3000, 0.0000",
                             "= cudnnDestroy: 0, 0.0000"}));
}

TEST(LibraryTranscript, IsTheSameOnAGpu) {
  const Result real = run_command({test_program("library_transcript")});
  if (real.status == 77) GTEST_SKIP() << "there is no GPU";
  const Result simulated = run_heddle({"run", "--", test_program("library_transcript")});
  EXPECT_THAT(lines_of(simulated.output, "= "),
              testing::ElementsAreArray(lines_of(real.output, "= ")));
}

}  // namespace
}  // namespace heddle::test
