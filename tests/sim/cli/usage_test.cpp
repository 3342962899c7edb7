// Bad usage, and programs that cannot be checked: each is told its cause and remedy.
#include <gmock/gmock.h>

#include "sim/cli/command_line.hpp"
#include "sim/cli/run/cores.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

void expect_refusal(const Words& arguments, int status, const std::string& cause) {
  const Result result = run_heddle(arguments);
  EXPECT_EQ(result.status, status) << result.output;
  EXPECT_THAT(result.output, HasSubstr(cause));
}

TEST(Usage, BadOptionsAreNamed) {
  expect_refusal({"check", "--device-memory", "lots", "--", "true"}, 2,
                 "--device-memory: 'lots' is not a size");
  expect_refusal({"check", "--runs", "0", "--", "true"}, 2, "--runs");
  expect_refusal({"check", "--ignore", "races", "--", "true"}, 2, "not one of deadlock");
  expect_refusal({"check", "--shard", "2/2", "--", "true"}, 2, "--shard");
  expect_refusal({"check", "--json", "/no/such/folder/r.json", "--", "true"}, 2, "cannot write");
  expect_refusal({"fit", "--fail-allocations", "--", "true"}, 2, "--fail-allocations");
  expect_refusal({"check", "--junit", "--keep-going", "--", "true"}, 2,
                 "--junit: its value is missing");
  expect_refusal({"check", "--junit", "-", "--", "true"}, 2, "/dev/stdout");
  expect_refusal({"check", "--runs", "2", "--shard", "0/3", "--", "true"}, 2, "nothing to do");
  expect_refusal({"chek", "true"}, 2, "'chek' is not a command");
  expect_refusal({"check"}, 2, "name the program");
  expect_refusal({"replay", "--", "true"}, 2, "--seed");
}

TEST(Usage, EveryCommandHasHelpWithAnExample) {
  for (const std::string command :
       {"check", "test", "run", "replay", "fit", "merge", "doctor", "nvcc", "c++", "cc", "cmake"}) {
    const Result help = run_command({built("bin/heddle"), command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.output, HasSubstr("Examples:\n  heddle " + command));
    EXPECT_EQ(run_command({built("bin/heddle"), "help", command}).output, help.output);
  }
}

TEST(Usage, NoReportOverwritesAnInput) {
  const std::string rules = write_scratch_file("rules.txt", "leak");
  expect_refusal({"check", "--suppressions", rules, "--junit", rules, "--", "true"}, 2,
                 "overwrite the suppressions");
  const std::string saved = run_heddle({"check", "--", "false"}).report.findings.at(0).replay_file;
  expect_refusal({"replay", saved, "--json", saved}, 2, "overwrite the replay file");

  const Words shards = {scratch_folder() / "0.json", scratch_folder() / "1.json"};
  run_heddle({"check", "--runs", "2", "--shard", "0/2", "--json", shards[0], "--", "true"});
  run_heddle({"check", "--runs", "2", "--shard", "1/2", "--json", shards[1], "--", "true"});
  expect_refusal({"merge", "--json", shards[0], shards[1]}, 2, "overwrite a shard");
  EXPECT_EQ(run_heddle({"merge", "--json", shards[0], shards[0], shards[1]}).status, 0);
}

TEST(Usage, AContainersQuotaLimitsTheWorkers) {
  const uint64_t all = sim::usable_cores(scratch_folder() / "no group");
  const auto cores_with = [](const std::string& limit) {
    return sim::usable_cores(
        std::filesystem::path(write_scratch_file("cpu.max", limit)).parent_path());
  };
  EXPECT_EQ(cores_with("50000 100000\n"), 1);
  EXPECT_EQ(cores_with("max 100000\n"), all);
  EXPECT_EQ(cores_with("900000000 100000\n"), all);
}

TEST(Usage, ProgramsThatCannotRunAreNamed) {
  expect_refusal({"check", "--", "./no-such-program"}, 2, "was not found");
  expect_refusal({"check", "--", source_file("dev")}, 2, "script");
  expect_refusal({"check", "--", source_file("README.md")}, 2, "not an executable");
}

TEST(Usage, AProgramThatIsCutShortIsRefused) {
  const std::string cut =
      write_scratch_file("cut", read_file(test_program("flawed")).substr(0, 3000));
  std::filesystem::permissions(cut, std::filesystem::perms::owner_all);
  expect_refusal({"check", "--", cut}, 2, "cut short");
  EXPECT_EQ(run_command({built("bin/heddle"), "doctor", cut}).status, 2);
}

TEST(Usage, ASizeMayHaveASpace) {
  EXPECT_EQ(run_heddle({"check", "--device-memory", "16", "GiB", "--runs", "3", "--", "true"})
                .report.executions,
            3);
}

TEST(Usage, ShardsShareTheRuns) {
  EXPECT_EQ(run_heddle({"check", "--runs", "10", "--shard", "0/3", "--", "true"}).report.executions,
            4);
  EXPECT_EQ(run_heddle({"check", "--runs", "10", "--shard", "2/3", "--", "true"}).report.executions,
            3);
}

TEST(Usage, AnInterruptedSearchStillReportsAndIsNoPass) {
  const std::string json = scratch_folder() / "interrupted.json";
  const Result result =
      run_command({"timeout", "--preserve-status", "-s", "INT", "1", built("bin/heddle"), "check",
                   "--time", "1h", "--jobs", "1", "--json", json, "--", "true"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(read_file(json), HasSubstr("interrupted"));
}

TEST(Docs, ListWhatIsModelled) {
  EXPECT_EQ(run_command({built("bin/heddle"), "doctor", "--modelled"}).output,
            read_file(source_file("docs/modelled.md")))
      << "Run: build/bin/heddle doctor --modelled > docs/modelled.md";
}

TEST(Docs, ListEveryOption) {
  const std::string page = read_file(source_file("docs/command-line.md"));
  const std::string opening = "<!-- options: begin -->\n\n";
  ASSERT_THAT(page, HasSubstr(opening));
  const size_t begin = page.find(opening) + opening.size();
  EXPECT_EQ(page.substr(begin, page.find("\n<!-- options: end -->") - begin),
            sim::manual_of_options())
      << "Put this between the markers in docs/command-line.md:\n"
      << sim::manual_of_options();
}

constexpr const char* kKernel = R"(
#include <cuda_runtime.h>
__global__ void fill(int* out, int strange) {
  if (strange) asm volatile("discard.global.L2 [%0], 128;" : : "l"(out));
  else *out = 1;
}
int main(int count, char** arguments) {
  int* out;
  cudaMalloc(&out, 4);
  fill<<<1, 1>>>(out, count == 2);
  if (count == 3) cudaIpcCloseMemHandle(out);
  return cudaFree(out);
})";

TEST(Usage, CudaBuildsThatCannotBeCheckedAreNamed) {
  const std::string source = write_scratch_file("a folder/fill.cu", kKernel);
  const std::string object = source + ".o";
  const std::string program = source + ".exe";
  ASSERT_EQ(
      run_command({HEDDLE_NVCC, "-c", "-gencode=arch=compute_80,code=sm_80", source, "-o", object})
          .status,
      0);
  ASSERT_EQ(run_command({HEDDLE_NVCC, "-arch=sm_80", "-Xlinker=-s", object, "-o", program}).status,
            0);
  expect_refusal({"check", "--", program}, 2, "-cudart shared");
  ASSERT_EQ(
      run_command({HEDDLE_NVCC, "-arch=sm_80", "-cudart=shared", object, "-o", program}).status, 0);
  expect_refusal({"check", "--", program}, 3, "PTX");

  const Result build =
      run_command({"env", std::string("HEDDLE_NVCC=") + HEDDLE_NVCC, built("bin/heddle"), "nvcc",
                   "-gencode=arch=compute_80,code=sm_80", source, "-o", program});
  ASSERT_EQ(build.status, 0) << build.output;
  EXPECT_TRUE(run_heddle({"check", "--runs", "20", "--", program}).report.coverage.host_probes);
  expect_refusal({"check", "--", program, "instruction"}, 3, "discard");
  expect_refusal({"check", "--", program, "unmodelled", "call"}, 3, "cudaIpcCloseMemHandle");

  const Result doctor = run_command({built("bin/heddle"), "doctor", program});
  EXPECT_EQ(doctor.status, 3);
  EXPECT_THAT(doctor.output,
              testing::AllOf(HasSubstr("discard"), HasSubstr("calls cudaIpcCloseMemHandle")));
  EXPECT_EQ(run_command({built("bin/heddle"), "doctor", test_program("sized")}).status, 0);
}

}  // namespace
}  // namespace heddle::test
