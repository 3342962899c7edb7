// NVRTC, nvJitLink, and cubins that lead back to their PTX.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

TEST(RunTimeCompilers, AnswerAsTheRealOnesDo) {
  const Result real = run_command({test_program("run_time_compilers")});
  ASSERT_EQ(real.status, 0);
  EXPECT_THAT(real.output, testing::HasSubstr(".entry fill"));
  const Result simulated = run_heddle({"run", "--", test_program("run_time_compilers")});
  EXPECT_EQ(simulated.status, 0);
  EXPECT_EQ(simulated.output.substr(0, real.output.size()), real.output);
}

class CompiledAtRunTime : public testing::TestWithParam<std::string> {};

TEST_P(CompiledAtRunTime, AKernelRunsAndItsOverrunIsFound) {
  const std::string program = test_program("run_time_compilers");
  const Result fine = run_heddle({"check", "--runs", "5", "--", program, GetParam()});
  EXPECT_EQ(fine.status, 0) << fine.output;
  const Result bug = run_heddle({"run", "--", program, GetParam(), "bug"});
  EXPECT_EQ(bug.report.findings.at(0).kind, "out-of-bounds") << bug.output;
  EXPECT_GT(bug.report.findings.at(0).sites.at(0).line, 0) << bug.output;
}

INSTANTIATE_TEST_SUITE_P(Routes, CompiledAtRunTime,
                         testing::Values("ptx", "cubin", "written_header", "linked",
                                         "optimized_together", "partly_optimized",
                                         "linked_in_driver"),
                         [](const auto& info) { return info.param; });

TEST(Cubins, OneFromNvccRunsIfItHasLineInformation) {
  const std::string kernel = write_scratch_file(
      "fill.cu", "extern \"C\" __global__ void fill(int* v) { v[threadIdx.x] = 3 * threadIdx.x; }");
  const auto run = [&](const char* target, const char* option) {
    EXPECT_EQ(run_command({HEDDLE_NVCC, "-cubin", target, option, kernel, "-o", kernel + ".cubin"})
                  .output,
              "");
    return run_heddle({"run", "--gpu", "h100-small", "--", test_program("run_time_compilers"),
                       kernel + ".cubin"});
  };
  EXPECT_EQ(run("-arch=sm_90", "-lineinfo").status, 0);
  EXPECT_EQ(run("-arch=sm_90", "-O3").report.obstacles.at(0).cause, "module-of-machine-code");
  EXPECT_THAT(run("-arch=sm_80", "-lineinfo").output,
              testing::HasSubstr("cudaErrorNoKernelImageForDevice"));
}

}  // namespace
}  // namespace heddle::test
