// What becomes of a finding that a detector raises, and the tables of kinds and causes.
#include "sim/core/findings.hpp"

#include <gtest/gtest.h>

#include <set>

#include "tests/sim/support/test_world.hpp"

namespace heddle::sim {
namespace {

struct Raised {
  Execution execution;
  bool went_on = false;
};

Raised raise_all(const std::vector<RawFinding>& findings, const Settings& settings = {}) {
  Raised raised;
  raised.execution = test::run(
      [&] {
        for (const RawFinding& finding : findings) report(finding);
        raised.went_on = true;
      },
      {.settings = settings});
  return raised;
}

TEST(Findings, EndTheExecution) {
  const Raised raised = raise_all({{Cause::kExitStatus, "one"}, {Cause::kLockCycle, "two"}});
  EXPECT_FALSE(raised.went_on);
  ASSERT_EQ(raised.execution.findings.size(), 1U);
  EXPECT_EQ(raised.execution.findings[0].trace_hash, raised.execution.trace_hash);
}

TEST(Findings, AreCollectedOnceEachWhenAskedToKeepGoing) {
  Settings settings;
  settings.keep_going = true;
  const RawFinding repeated = {Cause::kExitStatus, "one"};
  const Raised raised = raise_all({repeated, {Cause::kLockCycle, "two"}, repeated}, settings);
  EXPECT_TRUE(raised.went_on);
  EXPECT_EQ(raised.execution.findings.size(), 2U);
}

TEST(Findings, OfAnIgnoredKindAreDropped) {
  Settings settings;
  settings.ignore(Kind::kDeadlock);
  const Raised raised = raise_all({{Cause::kLockCycle, "one"}}, settings);
  EXPECT_TRUE(raised.went_on);
  EXPECT_TRUE(raised.execution.findings.empty());
}

TEST(Findings, ThatAreObstaclesCannotBeIgnoredOrOutlived) {
  Settings settings;
  settings.keep_going = true;
  settings.ignore(Kind::kNotModelled);
  const Raised raised = raise_all({{Cause::kUnmodelledCall, "one"}}, settings);
  EXPECT_FALSE(raised.went_on);
  EXPECT_EQ(raised.execution.findings.at(0).cause, Cause::kUnmodelledCall);
}

TEST(Causes, EachHaveANameOfTheirOwn) {
  for (const CauseRow& row : kCauses) EXPECT_EQ(cause_named(row.name), row.cause) << row.name;
}

TEST(Kinds, EachHaveACauseAndIfTheyAreFindingsARemedy) {
  std::set<Kind> used;
  for (const CauseRow& row : kCauses) used.insert(row.kind);
  for (const KindRow& row : kKinds) {
    EXPECT_TRUE(used.contains(row.kind)) << row.name;
    EXPECT_EQ(row.remedy.empty(), row.is_obstacle) << row.name;
  }
}

}  // namespace
}  // namespace heddle::sim
