// Programs built with CUDA 12 and 13, by the wrappers and by plain nvcc.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Toolkit {
  std::string version;
  std::string nvcc;
  Words options;
};

Toolkit toolkit_of(const std::string& version) {
  if (version == "13") return {version, HEDDLE_NVCC};
  // A conda environment, in which nvcc does not find its own headers.
  const char* given = std::getenv("CUDA12");
  const std::string folder = given != nullptr ? given : built("cuda12");
  return {version,
          folder + "/bin/nvcc",
          {"-I" + folder + "/targets/x86_64-linux/include", "-L" + folder + "/lib",
           "-Wno-deprecated-gpu-targets"}};
}

std::string build_with(const Toolkit& toolkit, Words command, const std::string& name) {
  std::string output = scratch_folder() / name;
  command.insert(command.end(), toolkit.options.begin(), toolkit.options.end());
  command.insert(command.end(), {"-o", output});
  const Result result = run_command(command);
  EXPECT_EQ(result.status, 0) << result.output;
  return output;
}

const std::string kVersions = source_file("tests/sim/toolkits/versions.cu");

class Toolkits : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (std::filesystem::exists(toolkit_.nvcc)) return;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must have a CUDA 12 toolkit.";
    GTEST_SKIP() << "No CUDA 12 toolkit: set CUDA12, or run ./dev test with micromamba installed.";
  }

  void expect_right_verdicts(const std::string& program) const {
    const Result fine = run_heddle({"run", "--", program});
    EXPECT_EQ(fine.status, 0);
    EXPECT_THAT(fine.output, StartsWith("CUDA " + toolkit_.version + "\n"));
    EXPECT_EQ(run_heddle({"check", "--runs", "30", "--", program}).status, 0);
    const Result race = run_heddle({"check", "--runs", "30", "--", program, "race"});
    EXPECT_EQ(race.report.findings.at(0).kind, "race");
    EXPECT_EQ(replay(race.report.findings.at(0)).status, 1);
    EXPECT_EQ(run_heddle({"run", "--", program, "bad-launch"}).report.findings.at(0).cause,
              "unchecked-launch-error");
  }

  const Toolkit toolkit_ = toolkit_of(GetParam());
};

TEST_P(Toolkits, AProgramFromTheWrappersIsChecked) {
  expect_right_verdicts(
      build_with(toolkit_,
                 {"env", "HEDDLE_NVCC=" + toolkit_.nvcc, built("bin/heddle-nvcc"),
                  "--default-stream=per-thread", "-DHAS_SHARED_RUNTIME", kVersions},
                 "wrapped"));
}

TEST_P(Toolkits, AProgramFromPlainNvccIsCheckedUnlessItIsStripped) {
  const std::string program = build_with(toolkit_, {toolkit_.nvcc, kVersions}, "plain");
  expect_right_verdicts(program);
  ASSERT_EQ(run_command({"strip", program}).status, 0);
  const Result stripped = run_heddle({"check", "--", program});
  EXPECT_EQ(stripped.status, 2);
  EXPECT_THAT(stripped.output, HasSubstr("Do not strip it"));
}

// As with CuPy beside PyTorch. The program itself has CUDA 13's shared runtime.
TEST_P(Toolkits, ALibraryWithAStaticRuntimeSharesTheDeviceWithTheProgram) {
  const std::string source = write_scratch_file("plugin.cu", R"(
    __global__ void put(int* out) { *out = 42; }
    extern "C" int launch(int* out) {
      int version = 0;
      put<<<1, 1>>>(out);
      cudaRuntimeGetVersion(&version);
      return version / 1000;
    })");
  const std::string library =
      build_with(toolkit_, {toolkit_.nvcc, "-shared", "-Xcompiler=-fPIC", source}, "libplugin.so");
  const std::string main = write_scratch_file("loads.c", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    int cudaMallocHost(int**, size_t), cudaFreeHost(int*), cudaDeviceSynchronize(void);
    int main(int count, char** words) {
      int* out;
      cudaMallocHost(&out, 4);
      int (*launch)(int*) = dlsym(dlopen(words[1], RTLD_NOW | RTLD_DEEPBIND), "launch");
      int version = launch(out);
      if (count == 2) cudaDeviceSynchronize();
      printf("%d from CUDA %d\n", *out, version);
      return cudaFreeHost(out);
    })");
  const std::string program = main + ".exe";
  ASSERT_EQ(run_command(
                {built("bin/heddle-cc"), main, built("lib/heddle/libheddle-sim.so"), "-o", program})
                .output,
            "");
  EXPECT_THAT(run_heddle({"run", "--", program, library}).output,
              StartsWith("42 from CUDA " + toolkit_.version));
  EXPECT_EQ(run_heddle({"check", "--runs", "20", "--", program, library}).status, 0);
  EXPECT_EQ(run_heddle({"check", "--runs", "20", "--", program, library, "bug"}).status, 1);
}

INSTANTIATE_TEST_SUITE_P(Cuda, Toolkits, testing::Values("12", "13"),
                         [](const auto& info) { return info.param; });

TEST(StaticRuntimes, AnUnknownVersionIsRefusedByItsNumber) {
  const std::string source = write_scratch_file("empty.cu", "int main() { return cudaFree(0); }");
  const std::string program = build_with(toolkit_of("13"), {HEDDLE_NVCC, source}, "future");
  // Turns each `movl $130x0, (%rdi); xor %eax, %eax` into one of 14010.
  std::string bytes = read_file(program);
  for (size_t at = 0;
       (at = bytes.find(std::string("\x32\0\0\x31\xc0", 5), at + 1)) != std::string::npos;) {
    if (bytes.compare(at - 3, 2, "\xc7\x07") == 0) bytes.replace(at - 1, 2, "\xba\x36");
  }
  write_scratch_file("future", bytes);
  const Result result = run_heddle({"check", "--", program});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.report.obstacles.at(0).message, HasSubstr("CUDA 14.1"));
}

}  // namespace
}  // namespace heddle::test
