// The five incidents, through the commands that a user types.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words workload(const Words& arguments) {
  return with({built("bin/heddle-workloads")}, arguments);
}

Result check_workload(const Words& options, const Words& arguments) {
  return run_heddle(with(with(with({"check"}, options), {"--"}), workload(arguments)));
}

bool mentions(const Result& result, const std::string& text) {
  return result.output.find(text) != std::string::npos;
}

struct Incident {
  std::string workload;
  std::string defect;
  Words kinds;
  std::string clue;  // Names the faulty code, or what it strands.
  Words small_options = {};
};

class Incidents : public testing::TestWithParam<Incident> {
 protected:
  static void expect_found_and_cured(const Words& options, const Words& arguments,
                                     const std::string& clean_runs, bool defect_shows = true) {
    const Incident& incident = GetParam();
    const Words program = with({incident.workload}, arguments);
    const Result clean = check_workload(with(options, {"--runs", clean_runs}), program);
    EXPECT_EQ(clean.status, 0) << clean.output;
    if (!defect_shows) return;
    const Result found = check_workload(with(options, {"--no-shrink"}),
                                        with(program, {"--defect", incident.defect}));
    ASSERT_EQ(found.status, 1) << found.output;
    EXPECT_EQ(std::ranges::count(incident.kinds, found.report.findings[0].kind), 1) << found.output;
    EXPECT_TRUE(mentions(found, incident.clue)) << found.output;
  }
};

TEST_P(Incidents, AtSmallSize) {
  expect_found_and_cured(GetParam().small_options, {}, "30", GetParam().workload != "topk");
}

TEST_P(Incidents, AtFullSize) {
  expect_found_and_cured({"--kernels", "footprint", "--device-memory", "14GiB"},
                         {"--size", "full", "--no-verify"}, "3");
}

INSTANTIATE_TEST_SUITE_P(
    Each, Incidents,
    testing::Values(
        Incident{
            "custom-op", "skip-completion", {"deadlock"}, "row_maximum", {"--fail-allocations"}},
        Incident{"foreach-take", "loop-keeps-records", {"leak"}, "a step of foreach"},
        Incident{"topk", "workspace-int32", {"size-overflow"}, "operators/topk.cpp"},
        Incident{"symbol-block", "exit-without-drain", {"use-after-free", "race"}, "Autotune"},
        Incident{"slice-pool", "trace-cycle", {"leak"}, "a copy"}),
    [](const auto& info) {
      std::string name = info.param.workload;
      std::ranges::replace(name, '-', '_');
      return name;
    });

TEST(Workloads, AHangReplaysAndItsCureReportsTheError) {
  const Words program = {"custom-op", "--size", "full", "--batch", "100"};
  const Result hang =
      check_workload({"--device-memory", "14GiB"}, with(program, {"--defect", "skip-completion"}));
  ASSERT_TRUE(hang.report.found("deadlock")) << hang.output;
  const Result again = replay(hang.report.findings[0]);
  ASSERT_TRUE(again.report.found("deadlock")) << again.output;
  EXPECT_EQ(again.report.findings[0].trace_hash, hang.report.findings[0].trace_hash);

  const Result cured =
      run_heddle(with({"run", "--device-memory", "14GiB", "--"}, workload(program)));
  EXPECT_EQ(cured.status, 0) << cured.output;
  EXPECT_TRUE(mentions(cured, "requested 15.65 GiB (16800000000 bytes)")) << cured.output;
  EXPECT_TRUE(mentions(cured, "The runtime still works.")) << cured.output;
}

TEST(Workloads, SymbolBlockVerifiesWhenItWaits) {
  const Result result = run_heddle(with({"run", "--"}, workload({"symbol-block", "--wait"})));
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_TRUE(mentions(result, "outputs verified")) << result.output;
}

TEST(Workloads, BadUsageNamesTheCause) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "name a workload: custom-op"},
      {{"custom"}, "no workload \"custom\""},
      {{"topk", "--size=huge"}, "choose from small, full"},
      {{"topk", "--batch"}, "--batch needs a value"},
      {{"topk", "--batch", "-3"}, "--batch: "},
      {{"topk", "--defect", "x"}, "choose from skip-completion"},
      {{"topk", "--leave-memory", "lots"}, "--leave-memory: "},
      {{"topk", "--fast"}, "no option \"--fast\""},
  };
  for (const auto& [arguments, message] : cases) {
    const Result result = run_command(workload(arguments));
    EXPECT_EQ(result.status, 2) << result.output;
    EXPECT_TRUE(mentions(result, message)) << result.output;
  }
}

}  // namespace
}  // namespace heddle::test
