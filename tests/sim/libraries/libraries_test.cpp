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

}  // namespace
}  // namespace heddle::test
