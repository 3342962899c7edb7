// Generated programs on the runtime, with and without its defects.
//
// HEDDLE_PROGRAMS in the environment sets how many programs are tried without a defect,
// HEDDLE_SCHEDULES how many schedules each gets, and HEDDLE_SEED which they are on a real GPU.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <span>
#include <thread>

#include "heddle/property.hpp"
#include "properties/programs/generator.hpp"
#include "properties/programs/properties.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::programs {
namespace {

using runtime::Defect;
using runtime::NamedDefect;

// A new program is likelier to show a new bug than a further schedule of the last one.
constexpr uint64_t kRuns = 4;

Outcome<Program> search_programs(const rc::Gen<Program>& programs, Search<Program> search) {
  Prediction prediction;
  search.prepare = [&](const Program& program, Options& options) {
    prediction = predict(program);
    options.fail_allocations = program.memory == Memory::kFailing;
  };
  return for_all(programs, search, [&](const Program& program) {
    if (const auto violation = find_violation(program, prediction)) fail(*violation);
  });
}

// Paste a program that a failure printed into a call of this.
void expect_to_hold(const Program& program) {
  const auto outcome =
      search_programs(rc::gen::just(program), {.inputs = 1, .runs_per_input = 200});
  EXPECT_TRUE(outcome.passed()) << outcome;
}

std::optional<uint64_t> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::optional<uint64_t>(std::stoull(value)) : std::nullopt;
}

TEST(GeneratedPrograms, KeepEveryProperty) {
  const auto outcome = search_programs(
      any_program(), {.inputs = number_in("HEDDLE_PROGRAMS").value_or(200),
                      .runs_per_input = number_in("HEDDLE_SCHEDULES").value_or(kRuns),
                      .seconds = 1e9,
                      .options = {.seed = number_in("HEDDLE_SEED")}});
  EXPECT_TRUE(outcome.passed()) << outcome;
  std::cout << outcome.inputs << " programs, " << outcome.executions << " executions\n";
}

TEST(GeneratedPrograms, AnArrayThatIsKeptCannotStarveAnEarlierOne) {
  expect_to_hold(Program{.memory = Memory::kJustEnough,
                         .instructions = {
                             {.verb = Verb::kFill, .number = 4},
                             {.verb = Verb::kDrop},
                             {.verb = Verb::kUpload, .target = 1, .number = 3},
                         }});
}

TEST(GeneratedPrograms, TwoWorkersMayBothNeedTheScratchSpaceToGo) {
  expect_to_hold(Program{.memory = Memory::kJustEnough,
                         .instructions = {
                             {.verb = Verb::kStage, .number = 65},
                             {.verb = Verb::kUpload},
                             {.verb = Verb::kFill},
                             {.verb = Verb::kStage},
                             {.verb = Verb::kUpload},
                         }});
}

// Defects hang or corrupt memory, so they are not for a real GPU.
bool simulated() {
  return check({.runs = 2, .needs_gpu = false}, [] {}).executions == 2;
}

Outcome<Program> hunt(Defect defect, const Search<Program>& search, bool shrinks) {
  runtime::planted_defect = defect;
  Outcome<Program> outcome =
      search_programs(shrinks ? any_program() : rc::gen::noShrink(any_program()), search);
  runtime::planted_defect = Defect::kNone;
  return outcome;
}

// Two threads add to a total without one lock around the read and the write.
TEST(ForAll, ShrinksAnInputThatFailsOnlyOnSomeSchedules) {
  if (!simulated()) GTEST_SKIP() << "start this with `heddle test`";
  const auto outcome =
      for_all(rc::gen::arbitrary<std::vector<uint8_t>>(), {.runs_per_input = 30},
              [](const std::vector<uint8_t>& amounts) {
                std::atomic<int> total = 0;
                const auto add_all = [&] {
                  for (const uint8_t amount : amounts) total = total + amount;
                };
                std::thread other(add_all);
                add_all();
                other.join();
                EXPECT_EQ(total, 2 * std::accumulate(amounts.begin(), amounts.end(), 0));
              });
  EXPECT_EQ(outcome.input, std::vector<uint8_t>{1}) << outcome;
}

class PlantedDefect : public testing::TestWithParam<NamedDefect> {};

TEST_P(PlantedDefect, IsFoundAndShrunk) {
  if (!simulated()) GTEST_SKIP() << "start this with `heddle test`";
  const auto outcome = hunt(GetParam().defect,
                            {.inputs = 1500, .runs_per_input = kRuns, .runs_per_shrink = 20}, true);
  if (!outcome.input) FAIL() << "not found in " << outcome;
  ASSERT_EQ(outcome.report.verdict, Verdict::kFail) << outcome;
  EXPECT_LE(outcome.input->instructions.size(), 10) << outcome;
  std::cout << GetParam().name << ": found after " << outcome.seconds << " s, " << outcome << "\n";
}

std::vector<NamedDefect> reachable_defects() {
  std::vector<NamedDefect> defects(runtime::kDefects.begin(), runtime::kDefects.end());
  // Generated programs have no workspace of 2 GiB, and do not end the process.
  std::erase_if(defects, [](const NamedDefect& named) {
    return named.defect == Defect::kWorkspaceInt32 || named.defect == Defect::kExitWithoutDrain;
  });
  return defects;
}

std::string test_name(const testing::TestParamInfo<NamedDefect>& info) {
  std::string name(info.param.name);
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Each, PlantedDefect, testing::ValuesIn(reachable_defects()), test_name);

// Prints how many executions each strategy takes to find each defect. See docs/workloads.md.
TEST(GeneratedPrograms, DISABLED_TableOfDefects) {
  if (!simulated()) GTEST_SKIP() << "start this with `heddle run`";
  constexpr std::array kStrategies = {"auto", "random", "pct", "pos", "urw"};
  std::cout << "| Defect |";
  for (const char* strategy : kStrategies) std::cout << " " << strategy << " |";
  std::cout << "\n|---|---|---|---|---|---|" << std::endl;
  constexpr size_t kWithWorkloads = 5;
  for (const NamedDefect& named : std::span(runtime::kDefects).subspan(kWithWorkloads)) {
    std::cout << "| `" << named.name << "` |";
    for (const char* strategy : kStrategies) {
      const auto outcome = hunt(named.defect,
                                {.inputs = UINT64_MAX,
                                 .runs_per_input = kRuns,
                                 .seconds = 60,
                                 .options = {.strategy = strategy, .shrink = false}},
                                false);
      EXPECT_NE(outcome.report.verdict, Verdict::kInconclusive) << outcome;
      std::cout << (outcome.passed() ? " none in " : " ") << outcome.executions << " |";
    }
    std::cout << std::endl;
  }
}

}  // namespace
}  // namespace heddle::programs
