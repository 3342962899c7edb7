// Every strategy, the recorder and the player, on programs that run inside this process.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/search/player.hpp"
#include "tests/sim/search/scripted_runner.hpp"

namespace heddle::sim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each thread adds once to one counter. Returns the order in which they did, as digits.
std::string order_of_additions(int threads) {
  int counter = 0;
  std::string order(threads, '?');
  in_threads(threads, [&](int index) { order[atomic_add(counter, 1)] = '0' + index; });
  return order;
}

std::string name_of_row(const testing::TestParamInfo<StrategyRow>& info) {
  return std::string(info.param.name);
}

class EveryStrategy : public testing::TestWithParam<StrategyRow> {};
INSTANTIATE_TEST_SUITE_P(Search, EveryStrategy, testing::ValuesIn(kStrategies), name_of_row);

TEST_P(EveryStrategy, FindsALostUpdateWhoseScriptReplays) {
  ScriptedRunner runner([] { lose_an_update(); });
  const std::optional<Execution> failing = search(runner, {GetParam().name}).failing;
  ASSERT_TRUE(failing);
  Player player(parse_script(spell(failing->script)));
  const Execution& replayed = runner.run(player);
  EXPECT_EQ(replayed.findings.at(0).cause, Cause::kExitStatus);
  EXPECT_EQ(replayed.trace_hash, failing->trace_hash);
  EXPECT_EQ(replayed.script, failing->script);
}

TEST_P(EveryStrategy, ReachesEveryOrderOfThreeAdditions) {
  std::set<std::string> orders;
  ScriptedRunner runner([&] { orders.insert(order_of_additions(3)); });
  EXPECT_FALSE(search(runner, {.strategy = GetParam().name, .runs = 2000}).failing);
  EXPECT_THAT(orders, ElementsAre("012", "021", "102", "120", "201", "210"));
}

TEST_P(EveryStrategy, LetsAThreadThatOthersPollForMove) {
  ScriptedRunner runner([] {
    int flag = 0;
    in_threads(2, [&](int index) {
      if (index == 1) atomic_store(flag, 1);
      while (atomic_load(flag) == 0) {
      }
    });
  });
  EXPECT_FALSE(search(runner, {.strategy = GetParam().name, .runs = 40}).failing);
}

TEST_P(EveryStrategy, DependsOnItsSeedAloneAndOnlyIfItIsRandomised) {
  ScriptedRunner runner([] { order_of_additions(3); });
  const auto hashes = [&](uint64_t seed) {
    return search(runner, {.strategy = GetParam().name, .runs = 20, .seed = seed}).trace_hashes;
  };
  EXPECT_EQ(hashes(1), hashes(1));
  EXPECT_EQ(hashes(1) == hashes(2), GetParam().is_systematic);
}

TEST_P(EveryStrategy, FailsEachAllocationInTurn) {
  Settings settings;
  settings.fail_allocations = true;
  std::set<int> first_failures;
  const auto allocate_until_one_fails = [&] {
    int index = 0;
    while (index < 3 && scheduler().choose(Choice::kFailAllocation, 2) == 0) ++index;
    first_failures.insert(index);
  };
  ScriptedRunner runner(allocate_until_one_fails, settings);
  search(runner, {.strategy = GetParam().name, .runs = 4});
  EXPECT_THAT(first_failures, ElementsAre(0, 1, 2, 3));
}

TEST(Dpor, RunsOneExecutionForEachOrderOfConflictingSteps) {
  for (const auto& [threads, orders] : {std::pair{2, 2U}, {3, 6U}, {4, 24U}}) {
    ScriptedRunner runner([count = threads] { order_of_additions(count); });
    const SearchResult result = search(runner, {"dpor"});
    EXPECT_EQ(result.trace_hashes.size(), orders);
    EXPECT_FALSE(result.conclusion.value().assumptions.empty());
  }
}

TEST(Dpor, RunsIndependentThreadsOnce) {
  ScriptedRunner runner([] {
    std::array<int, 3> counters{};
    in_threads(3, [&](int index) { atomic_add(counters[index], 1); });
  });
  EXPECT_EQ(search(runner, {"dpor"}).trace_hashes.size(), 1U);
}

TEST(Dfs, NeverRepeatsASchedule) {
  ScriptedRunner runner([] { order_of_additions(2); });
  const SearchResult result = search(runner, {"dfs"});
  EXPECT_FALSE(result.conclusion.value().assumptions.empty());
  EXPECT_GT(result.trace_hashes.size(), 2U);
  EXPECT_EQ(std::set(result.trace_hashes.begin(), result.trace_hashes.end()).size(),
            result.trace_hashes.size());
}

TEST(Dfs, KeepsToItsBoundAndThenClaimsNothing) {
  ScriptedRunner runner([] { lose_an_update(); });
  const SearchResult bounded = search(runner, {.strategy = "dfs", .preemption_bound = 0});
  EXPECT_FALSE(bounded.failing);
  EXPECT_TRUE(bounded.conclusion.value().assumptions.empty());
  EXPECT_THAT(bounded.conclusion->note, HasSubstr("at most 0 preemptions"));
  EXPECT_EQ(search(runner, {.strategy = "dfs", .preemption_bound = 1}).failing.value().preemptions,
            1U);
}

TEST(Seeds, CountEachSeriesOfChoicesByItself) {
  const uint8_t stale = series_of(Choice::kStaleLoad);
  const Script script = {.deviations = {{3, 1, 0}, {5, 2, stale}, {7, 1, 0}, {6, 1, stale}}};
  EXPECT_EQ(spell(script), "s1-00000000-3.1-5.2.8-3.1-0.1.8");
  EXPECT_EQ(parse_script(spell(script)), script);
}

TEST(Player, StopsAnExecutionThatCannotFollowItsScript) {
  ScriptedRunner runner([] { lose_an_update(); });
  Player player({.deviations = {{.position = 0, .value = 7}}});
  EXPECT_EQ(runner.run(player).findings.at(0).cause, Cause::kReplayDiverged);
}

TEST(Recorder, StopsAnExecutionAtTheFirstStepThatWasNotExpected) {
  bool has_changed = false;
  ScriptedRunner runner([&] {
    int value = 0;
    atomic_load(value);
    has_changed ? atomic_store(value, 1) : static_cast<void>(atomic_load(value));
  });
  Player ordinary({});
  const std::vector<StepRun> steps = runner.run(ordinary, {.log_steps = true}).steps;
  const Recorder::Mode expecting = {.log_steps = true, .expected_steps = steps};
  EXPECT_TRUE(runner.run(ordinary, expecting).findings.empty());
  has_changed = true;
  EXPECT_THAT(runner.run(ordinary, expecting).findings.at(0).message, HasSubstr("at step 2."));
}

// Makes the ordinary choices, and counts the steps that it hears of before the first.
class StartWatcher final : public Chooser {
 public:
  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    has_chosen_ = true;
    return scheduler().ordinary_pick(candidates, last);
  }
  uint32_t choose(Choice /*choice*/, uint32_t /*options*/, Address /*subject*/) override {
    return 0;
  }
  bool watches() const override { return true; }
  void on_step(const Agent& /*agent*/) override { ++(has_chosen_ ? later_steps : early_steps); }

  int early_steps = 0;
  int later_steps = 0;

 private:
  bool has_chosen_ = false;
};

TEST(Recorder, CanHideTheSharedStartAndNothingElse) {
  ScriptedRunner runner([] {
    const int value = 0;
    atomic_load(value);
    order_of_additions(2);
  });
  StartWatcher shown;
  StartWatcher hidden;
  runner.run(shown);
  runner.run(hidden, {.hide_shared_start = true});
  EXPECT_GT(shown.early_steps, 0);
  EXPECT_EQ(hidden.early_steps, 0);
  EXPECT_EQ(hidden.later_steps, shown.later_steps);
}

}  // namespace
}  // namespace heddle::sim::test
