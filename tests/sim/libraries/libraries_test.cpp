// The modelled cuBLAS and cuDNN, and footprint mode, through the real `heddle`.
#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "tests/support/scenario_driver.hpp"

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

class LibraryScenarios : public testing::TestWithParam<ListedScenario> {};

TEST_P(LibraryScenarios, GetTheirVerdict) {
  const char* kernels = GetParam().name.starts_with("footprint_") ? "footprint" : "run";
  expect_verdict(GetParam(), {"--runs", "40", "--kernels", kernels});
}

INSTANTIATE_TEST_SUITE_P(All, LibraryScenarios,
                         testing::ValuesIn(scenarios_of("library_scenarios")),
                         testing::PrintToStringParamName());

// What the program printed on an H200, with cuBLAS 13.1 and cuDNN 9.14 or 9.19.
Words recorded(const std::string& name) {
  return lines_of(read_file(source_file("tests/sim/libraries/gpu_" + name + ".txt")));
}

class LibraryTranscript : public testing::TestWithParam<std::string> {};

TEST_P(LibraryTranscript, IsWhatAGpuPrinted) {
  const Result result = run_heddle({"run", "--", test_program("library_" + GetParam())});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(lines_of(result.output, "= "), testing::ElementsAreArray(recorded(GetParam())));
}

TEST_P(LibraryTranscript, IsTheSameOnAGpu) {
  const std::string program = test_program("library_" + GetParam());
  const Result real = run_command({program});
  if (real.status == 77) GTEST_SKIP() << "there is no GPU";
  const Result simulated = run_heddle({"run", "--", program});
  EXPECT_THAT(lines_of(simulated.output, "= "),
              testing::ElementsAreArray(lines_of(real.output, "= ")));
}

INSTANTIATE_TEST_SUITE_P(All, LibraryTranscript,
                         testing::Values("transcript", "lt_transcript", "layers_transcript"),
                         [](const auto& test) { return test.param; });

// Of one line of library_workspaces: the implicit GEMM, algorithm 0 of each gradient, and
// non-fused Winograd in each pass.
Words exact_sizes_in(const std::string& line) {
  std::istringstream stream(line.substr(line.find('|')));
  const Words words(std::istream_iterator<std::string>(stream), {});
  Words sizes;
  for (const auto& [pass, winograd] : {std::pair{"forward", 7}, {"data", 5}, {"filter", 5}}) {
    const auto first = std::ranges::find(words, pass) + 1;
    sizes.insert(sizes.end(), {first[0], first[winograd]});
  }
  return sizes;
}

TEST(LibraryWorkspaces, TheSameAlgorithmsApplyAsOnAGpu) {
  const Words real = recorded("workspaces");
  const Result result = run_heddle({"run", "--", test_program("library_workspaces")});
  Words simulated = lines_of(result.output);
  std::erase_if(simulated, [](const auto& line) { return line.find('|') == std::string::npos; });
  ASSERT_EQ(simulated.size(), 208);
  ASSERT_EQ(real.size(), 208);
  const auto without_numbers = [](std::string line) {
    std::erase_if(line, [](char letter) { return letter >= '0' && letter <= '9'; });
    return line;
  };
  for (size_t index = 0; index < real.size(); ++index) {
    EXPECT_EQ(without_numbers(simulated[index]), without_numbers(real[index])) << real[index];
    EXPECT_EQ(exact_sizes_in(simulated[index]), exact_sizes_in(real[index])) << real[index];
  }
}

}  // namespace
}  // namespace heddle::test
