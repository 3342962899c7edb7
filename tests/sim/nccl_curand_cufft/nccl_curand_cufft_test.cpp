// The modelled NCCL, cuRAND and cuFFT, through the real `heddle`.
#include <gmock/gmock.h>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

class NcclCurandCufft : public testing::TestWithParam<ListedScenario> {};

TEST_P(NcclCurandCufft, GetTheirVerdict) {
  const Words options = {"--runs", "40"};
  const ListedScenario& scenario = GetParam();
  expect_verdict(with_bug(scenario), options);
  if (scenario.expected != "pass" && scenario.expected != "not-modelled") {
    expect_verdict(with_fix(scenario), options);
  }
}

INSTANTIATE_TEST_SUITE_P(All, NcclCurandCufft,
                         testing::ValuesIn(scenarios_of("nccl_curand_cufft_scenarios")),
                         testing::PrintToStringParamName());

Words transcript_in(const std::string& text) {
  Words lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("= "); });
  return lines;
}

class Transcript : public testing::TestWithParam<std::string> {
 protected:
  static std::string program() { return test_program("nccl_curand_cufft_transcript"); }

  static Words simulated() {
    const Result result = run_heddle({"run", "--", program(), GetParam()});
    EXPECT_EQ(result.status, 0) << result.output;
    return transcript_in(result.output);
  }
};

// What the program printed on an H200, with NCCL 2.28, cuRAND 10.4 and cuFFT 12.0.
TEST_P(Transcript, IsWhatAGpuPrinted) {
  const std::string recorded =
      read_file(source_file("tests/sim/nccl_curand_cufft/gpu_" + GetParam() + ".txt"));
  EXPECT_THAT(simulated(), testing::ElementsAreArray(transcript_in(recorded)));
}

TEST_P(Transcript, IsTheSameOnAGpu) {
  const Result real = run_command({program(), GetParam()});
  if (real.status == 77) GTEST_SKIP() << "there is no GPU";
  EXPECT_THAT(simulated(), testing::ElementsAreArray(transcript_in(real.output)));
}

INSTANTIATE_TEST_SUITE_P(NcclCurandCufft, Transcript, testing::Values("nccl", "curand", "cufft"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace heddle::test
