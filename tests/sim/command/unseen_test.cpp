// What a report says went unseen.
#include "sim/report/unseen.hpp"

#include "sim/report/fold.hpp"
#include "tests/sim/command/script.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

Result check_overlooked(const std::string& mode, Words options = {}) {
  options.insert(options.begin(), {"check", "--runs", "40"});
  options.insert(options.end(), {"--", test_program("overlooked"), mode});
  return run_heddle(options);
}

TEST(Unseen, NothingIsSaidIfAllWasSeen) {
  const Result result = check_overlooked("everything");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, Not(HasSubstr("unseen")));
}

TEST(Unseen, APassOpensWithThePartsWithoutProbesInEveryFormat) {
  const Result result =
      run_in_test_folder("check --junit out.xml --html out.html -- partly_probed");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, StartsWith("seed 1\nunseen: Code without probes"));
  for (const char* file : {"out.xml", "out.html"}) {
    EXPECT_THAT(read_file(test_folder() / file),
                HasSubstr(": libunprobed_library.so, unprobed_object.c in partly_probed. "));
  }
}

TEST(Unseen, AFailureOpensWithItsFinding) {
  const Result result = run_heddle({"check", "--", test_program("partly_probed"), "fail"});
  EXPECT_THAT(result.output, StartsWith("seed 1\ncrash:"));
  EXPECT_EQ(result.report.unseen.without_probes.size(), 2);
}

TEST(Unseen, ASystemLibraryIsCountedAndAStrippedProgramIsNamed) {
  const Result result = run_in_test_folder(R"(
    echo 'int main(void) {}' > app.c && heddle cc -s app.c -Wl,--no-as-needed -lzstd -o app
    check --json out.json -- ./app)");
  EXPECT_THAT(result.output, HasSubstr("1 system library"));
  EXPECT_THAT(report_in_test_folder("out.json").unseen.stripped, ElementsAre("app"));
}

TEST(Unseen, AFailedCallIsNamedWithItsPlace) {
  const Result result = check_overlooked("ignores_an_error");
  EXPECT_EQ(result.status, 0);
  ASSERT_EQ(result.report.unseen.failed_calls.size(), 1);
  const FailedCall& failed = result.report.unseen.failed_calls[0];
  EXPECT_EQ(failed.call, "cudaSetDevice");
  EXPECT_EQ(failed.error, "cudaErrorInvalidDevice");
  EXPECT_THAT(failed.function, StartsWith("main"));
  EXPECT_THAT(result.output, HasSubstr("cudaSetDevice"));
}

TEST(Unseen, AProgramThatSkipsItselfLaunchedNoKernel) {
  EXPECT_THAT(check_overlooked("needs_two_devices").output,
              HasSubstr("Kernels never launched: fill, scale<int>. No kernel ran at all."));
  EXPECT_THAT(check_overlooked("needs_two_devices", {"--devices", "2"}).output,
              Not(HasSubstr("unseen")));
}

TEST(Unseen, AKernelThatAnyExecutionLaunchedWasSeen) {
  for (const Words& options : {Words{}, Words{"--jobs", "2"}, Words{"--fork"}}) {
    const Report report = check_overlooked("either_kernel", options).report;
    EXPECT_EQ(report.coverage.launches, 1);
    EXPECT_EQ(report.coverage.kernels.size(), 2);
    EXPECT_THAT(report.unseen.unlaunched_kernels, IsEmpty());
  }
}

TEST(Unseen, AThreadThatIsLeftRunningIsNamed) {
  EXPECT_THAT(check_overlooked("leaves_a_thread").report.unseen.running_threads,
              ElementsAre("thread 1"));
}

TEST(Unseen, MergedReportsLackOnlyWhatAllOfThemLack) {
  const Result result = run_in_test_folder(R"(
    for mode in fills_only scales_only; do check --json $mode.json -- overlooked $mode; done >/dev/null
    check --json error.json -- overlooked ignores_an_error >/dev/null
    heddle merge *_only.json error.json --json all.json)");
  EXPECT_THAT(report_in_test_folder("scales_only.json").unseen.unlaunched_kernels,
              ElementsAre("fill(int*)"));
  EXPECT_THAT(report_in_test_folder("all.json").unseen.unlaunched_kernels, IsEmpty());
  EXPECT_THAT(result.output, StartsWith("unseen: CUDA calls that failed"));
}

TEST(Unseen, LibraryKernelsAreCountedOverAllParts) {
  Report total = {.coverage = {.launches = 1, .library_kernels = {"a", "b"}},
                  .unseen = {.unlaunched_library_kernels = 3}};
  sim::fold_into(total, {.coverage = {.library_kernels = {"b", "c"}},
                         .unseen = {.unlaunched_library_kernels = 3}});
  EXPECT_THAT(sim::describe_unseen(total),
              ElementsAre("Kernels never launched: 2 library kernels."));
}

TEST(Unseen, TestsAndTheirChecksAddUp) {
  const Result result = run_heddle({"test", "--runs", "3", "--", test_program("overlooked_tests")});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, testing::AllOf(HasSubstr("cudaSetDevice"), HasSubstr("cudaMalloc")));
  EXPECT_THAT(result.report.unseen.without_probes, IsEmpty());
}

}  // namespace
}  // namespace heddle::test
