// The shrinker, on programs that run inside this process.
#include "sim/search/shrinker.hpp"

#include <gtest/gtest.h>

#include "sim/search/player.hpp"
#include "tests/sim/search/scripted_runner.hpp"

namespace heddle::sim::test {
namespace {

bool never() {
  return false;
}

Execution failure_of(ScriptedRunner& runner, uint64_t seed = 1) {
  return search(runner, {.strategy = "random", .seed = seed}).failing.value();
}

TEST(Shrinker, LeavesOnePreemptionOfALostUpdateAndTheResultReplays) {
  ScriptedRunner runner([] { lose_an_update(6); });
  const Execution failing = failure_of(runner);
  ASSERT_GT(failing.preemptions, 3U);
  const Execution shrunk = shrink(runner, failing, never);
  EXPECT_EQ(shrunk.preemptions, 1U);
  Player player(shrunk.script);
  EXPECT_EQ(runner.run(player).findings.at(0).trace_hash, shrunk.findings.at(0).trace_hash);
}

TEST(Shrinker, KeepsOnlyTheInjectedFaultThatMatters) {
  ScriptedRunner runner([] {
    std::array<uint32_t, 5> failed{};
    for (uint32_t& one : failed) one = scheduler().choose(Choice::kFailAllocation, 2);
    require(failed[3] == 0);
  });
  Player all_fail({.deviations = {{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}}});
  const Execution shrunk = shrink(runner, runner.run(all_fail), never);
  EXPECT_EQ(shrunk.script.deviations, (std::vector<Deviation>{{3, 1}}));
}

TEST(Shrinker, DoesNotSlipToAnotherFaultThatIsCheaperAndHasTheSameWords) {
  ScriptedRunner runner([] {
    lose_an_update(6);
    require(false, Cause::kLockCycle);
  });
  const Execution failing = failure_of(runner);
  ASSERT_EQ(failing.findings.at(0).cause, Cause::kExitStatus);
  const Execution shrunk = shrink(runner, failing, never);
  EXPECT_EQ(shrunk.findings.at(0).cause, Cause::kExitStatus);
  EXPECT_EQ(shrunk.preemptions, 1U);
}

TEST(Shrinker, ReturnsWhatItWasGivenWhenItHasNoTime) {
  ScriptedRunner runner([] { lose_an_update(6); });
  const Execution failing = failure_of(runner);
  EXPECT_EQ(shrink(runner, failing, [] { return true; }).script, failing.script);
}

}  // namespace
}  // namespace heddle::sim::test
