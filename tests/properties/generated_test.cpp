// Generated programs on the runtime, with and without its defects.
//
// HEDDLE_PROGRAMS in the environment sets how many programs are tried without a defect.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "heddle/property.hpp"
#include "properties/programs/generator.hpp"
#include "properties/programs/properties.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::programs {
namespace {

using runtime::Defect;
using runtime::NamedDefect;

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

TEST(GeneratedPrograms, KeepEveryProperty) {
  const char* count = std::getenv("HEDDLE_PROGRAMS");
  const auto outcome = search_programs(
      any_program(), {.inputs = count != nullptr ? std::stoull(count) : 200, .seconds = 1e9});
  EXPECT_TRUE(outcome.passed()) << outcome;
  std::cout << outcome.inputs << " programs, " << outcome.executions << " executions\n";
}

TEST(GeneratedPrograms, AnArrayThatIsKeptCannotStarveAnEarlierOne) {
  expect_to_hold(Program{.memory = Memory::kJustEnough,
                         .instructions = {
                             {.verb = Verb::kFill, .number = 5},
                             {.verb = Verb::kDrop},
                             {.verb = Verb::kUpload, .target = 1, .number = 4},
                         }});
}

class PlantedDefect : public testing::TestWithParam<NamedDefect> {
 protected:
  void SetUp() override { runtime::planted_defect = GetParam().defect; }
  void TearDown() override { runtime::planted_defect = Defect::kNone; }
};

// These hang or corrupt memory, so they are not for a real GPU.
TEST_P(PlantedDefect, IsFoundAndShrunk) {
  const bool simulated = check({.runs = 2, .needs_gpu = false}, [] {}).executions == 2;
  if (!simulated) GTEST_SKIP() << "start this with `heddle test`";
  const auto outcome =
      search_programs(any_program(), {.inputs = UINT64_MAX, .runs_per_shrink = 40, .seconds = 60});
  if (!outcome.input) FAIL() << "not found in " << outcome;
  ASSERT_EQ(outcome.report.verdict, Verdict::kFail) << outcome;
  EXPECT_LE(outcome.input->instructions.size(), 10) << outcome;
  std::cout << GetParam().name << ": " << outcome.report.findings[0].kind << " after "
            << outcome.executions << " executions, " << outcome.seconds << " s; "
            << outcome.input->instructions.size() << " instructions\n";
  if (std::getenv("HEDDLE_SHOW_PROGRAMS") != nullptr) std::cout << outcome << "\n";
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

}  // namespace
}  // namespace heddle::programs
