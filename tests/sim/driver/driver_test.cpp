// Checks every scenario with the real `heddle`, and what the reports say about some of them.
#include <gmock/gmock.h>

#include "sim/cli/elf_file.hpp"
#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

Result check(const std::string& name) {
  return run_heddle({"check", "--runs", "50", "--", test_program("driver_scenarios"), name});
}

// Checks every scenario of the program, and returns how many it has.
size_t expect_verdicts(const std::string& program) {
  const std::vector<ListedScenario> scenarios = scenarios_of(program, Start::kUnderHeddle);
  for (const ListedScenario& scenario : scenarios) {
    SCOPED_TRACE(program + " " + scenario.name);
    expect_verdict(scenario, {"--runs", "50"});
  }
  return scenarios.size();
}

TEST(DriverScenarios, GetTheirVerdicts) {
  EXPECT_GT(expect_verdicts("driver_scenarios"), 25);
}

TEST(GeneratedCode, OnlyNvccsOwnVariablesAreExcused) {
  EXPECT_EQ(expect_verdicts("generated_code"), 6);
  EXPECT_EQ(expect_verdicts("generated_code_unoptimized"), 6);
}

TEST(GeneratedCode, IsExcusedHoweverTheProgramIsBuilt) {
  for (const char* program : {"launches_without_pie", "launches_without_unwind_tables"}) {
    const Result result = run_heddle({"check", "--runs", "30", "--", test_program(program)});
    EXPECT_EQ(result.status, 0) << result.output;
  }
}

TEST(DriverReports, NameTheDriversOwnCall) {
  EXPECT_THAT(check("per_thread_plain_copies").output, HasSubstr("in cuMemcpyDtoD"));
  EXPECT_THAT(check("an_entry_point_that_is_not_modelled_refuses").output,
              HasSubstr("does not model cuIpcCloseMemHandle"));
}

TEST(DriverReports, CarryNvtxRangesAndNames) {
  const std::vector<Site> sites = check("a_race_inside_ranges").report.findings.at(0).sites;
  EXPECT_THAT(sites.at(0).what, testing::EndsWith("in the NVTX range 'époque 三 🧵'"));
  EXPECT_EQ(sites.at(1).who, "stream 'upload'");
  EXPECT_THAT(sites.at(1).what,
              testing::EndsWith("in the NVTX range 'époque 三 🧵 > prefetch'"));
}

TEST(DriverReports, WarnOnlyOfAPoolThatIsNotAnnotated) {
  const auto warning = Contains(HasSubstr("cut the 4 MiB device allocation into blocks"));
  EXPECT_THAT(check("an_unannotated_pool").report.notes, warning);
  EXPECT_THAT(check("an_array_in_chunks").report.notes, Not(warning));
}

// As RMM's and many others are built, and shipped.
TEST(Doctor, FindsAStaticRuntimeInAStrippedLibrary) {
  const std::string archive = HEDDLE_STATIC_RUNTIME;
  const std::string library = scratch_folder() / "libtheirs.so";
  const std::string main = scratch_folder() / "main";
  const std::string source = write_scratch_file(
      "theirs.c", "int cudaFree(void*); int start(void) { return cudaFree(0); }");
  ASSERT_EQ(run_command({"gcc", "-shared", "-fPIC", "-s", source, archive, "-o", library}).output,
            "");
  ASSERT_EQ(
      run_command({"gcc",
                   write_scratch_file("main.c", "int start(void); int main(void) { start(); }"),
                   library, "-o", main})
          .output,
      "");
  for (const std::string& file : {main, library}) {
    EXPECT_THAT(run_command({built("bin/heddle"), "doctor", file}).output,
                HasSubstr("libtheirs.so: has the CUDA runtime linked in statically"));
  }
  const Result result = run_heddle({"check", "--", main});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.report.obstacles.at(0).message, HasSubstr("linked in statically"));
}

TEST(StandIns, AModelledCallHasItsPerThreadTwin) {
  const auto exports = [](const std::string& name) {
    return sim::read_elf(built("lib/heddle/" + name)).value().exports;
  };
  const std::set<std::string> modelled = exports("libheddle-sim.so");
  for (const char* library : {"libcudart.so.13", "libcuda.so.1"}) {
    for (const std::string& refused : exports(library)) {
      if (refused == "cuGetProcAddress_v2_ptsz") continue;  // It is inline, in cuda.h.
      if (!refused.ends_with("_ptsz") && !refused.ends_with("_ptds")) continue;
      if (modelled.contains(refused)) continue;  // It only leads to its version's form.
      EXPECT_FALSE(modelled.contains(refused.substr(0, refused.size() - 5))) << refused;
    }
  }
}

}  // namespace
}  // namespace heddle::test
