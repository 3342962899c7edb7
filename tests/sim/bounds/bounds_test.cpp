// Checks the scenarios of arrays, frames and mappings, and other ways to build such programs.
#include <gmock/gmock.h>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

class Bounds : public testing::TestWithParam<ListedScenario> {};

TEST_P(Bounds, GetTheirVerdict) {
  const Words options = {"--runs", "40"};
  if (GetParam().expected != "pass") expect_verdict(with_bug(GetParam()), options);
  expect_verdict(with_fix(GetParam()), options);
}

INSTANTIATE_TEST_SUITE_P(Unoptimised, Bounds,
                         testing::ValuesIn(scenarios_of("bounds_scenarios_O0")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Optimised, Bounds, testing::ValuesIn(scenarios_of("bounds_scenarios_O2")),
                         testing::PrintToStringParamName());

// With one argument it overruns by an index, and with two by a copy. Neither does harm.
std::string build_overruns(const std::string& name, const std::string& compiler, Words options) {
  const std::string source = write_scratch_file(name + ".c", R"(
    #include <stdlib.h>
    #include <string.h>
    struct { int values[4]; int spare[4]; } table;
    struct packet { int length; char bytes[1]; };
    int main(int count, char** arguments) {
      char name[12];
      struct packet* packet = malloc(sizeof *packet + 8);
      packet->bytes[count + 1] = 1;
      table.values[count == 2 ? 4 : 0] = 1;
      memset(name, 0, count == 3 ? 13 : 12);
      return name[0];
    })");
  options.insert(options.begin(), {"env", "HEDDLE_CC=" + compiler, built("bin/heddle-cc"), source,
                                   "-o", source + ".exe"});
  EXPECT_EQ(run_command(options).output, "");
  return source + ".exe";
}

void expect_both_overruns(const std::string& program) {
  EXPECT_EQ(run_heddle({"check", "--", program}).status, 0);
  const Finding index = run_heddle({"check", "--", program, "1"}).report.findings.at(0);
  EXPECT_EQ(index.cause, "host-index-out-of-bounds");
  EXPECT_EQ(index.sites.at(0).line, 10);
  const Finding copy = run_heddle({"check", "--", program, "1", "2"}).report.findings.at(0);
  EXPECT_THAT(copy.message, HasSubstr("the local variable 'name', which has 12 bytes"));
  EXPECT_EQ(copy.sites.at(0).line, 11);
}

TEST(BoundsInBuilds, TheChecksAreSilentOutsideHeddle) {
  const std::string program = build_overruns("silent", "gcc", {"-g1"});
  expect_both_overruns(program);
  const Result direct = run_command({program, "1"});
  EXPECT_EQ(direct.status, 0);
  EXPECT_EQ(direct.output, "");
}

TEST(BoundsInBuilds, AProgramKeepsItsOwnUbsan) {
  const std::string program =
      build_overruns("sanitized", "gcc", {"-fsanitize=undefined", "-fno-sanitize-recover=all"});
  expect_both_overruns(program);
  EXPECT_THAT(run_command({program, "1"}).output, HasSubstr("index 4 out of bounds"));
}

TEST(BoundsInBuilds, AssemblyAndKeptTemporariesStillCompile) {
  const std::string assembly = write_scratch_file("start.S", ".text\nstart: ret\n");
  const std::string source = write_scratch_file("kept.c", "int value;\n");
  for (const std::string& file : {assembly, source}) {
    const Result result =
        run_command({built("bin/heddle-cc"), "-save-temps=obj", "-c", file, "-o", file + ".o"});
    EXPECT_EQ(result.status, 0) << result.output;
  }
}

TEST(BoundsInBuilds, InCAnyLastArrayMayBeLongerThanItSays) {
  const std::string source = write_scratch_file("last.c", R"(
    #include <stdlib.h>
    struct name { int length; char text[4]; };
    int main(int count, char** arguments) {
      struct name* name = malloc(sizeof *name + 8);
      name->text[count * 6] = 0;
    })");
  ASSERT_EQ(run_command({built("bin/heddle-cc"), source, "-o", source + ".exe"}).status, 0);
  EXPECT_EQ(run_heddle({"check", "--", source + ".exe"}).status, 0);
  EXPECT_EQ(run_heddle({"check", "--", source + ".exe", "beyond"}).status, 1);
}

TEST(BoundsInBuilds, ClangHasTheSameChecks) {
  if (run_command({"clang", "--version"}).status != 0) GTEST_SKIP() << "there is no clang";
  expect_both_overruns(build_overruns("clang", "clang", {}));
}

}  // namespace
}  // namespace heddle::test
