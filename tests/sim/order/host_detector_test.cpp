// What the host's race detector adds to the word history: findings, excuses and reused stacks.
#include <gtest/gtest.h>

#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::checks {
namespace {

constexpr Range kWord = Range::sized(0x10000, 8);

// A world with two agents that nothing orders.
struct TwoAgents {
  TwoAgents() {
    world.settings.keep_going = true;
    sites().set_detailed(false);
    scheduler().add(first);
    scheduler().add(second);
  }

  Agent first{"first"};
  Agent second{"second"};
  World world{[](Cause /*cause*/) {}, [] {}};
};

void write(const Agent& agent, Range range) {
  check_race(agent, range, Access::kWrite, SiteId::kNone);
}

TEST(HostRaceDetector, NamesBothPartiesOfARace) {
  TwoAgents agents;
  const Epoch then = agents.first.epoch();
  write(agents.first, kWord);
  ASSERT_FALSE(check_race_quickly(agents.second, kWord.begin, kWord.size(), Access::kRead));
  check_race(agents.second, kWord, Access::kRead, SiteId::kNone);

  ASSERT_EQ(outcome().findings.size(), 1);
  const RawFinding& finding = outcome().findings[0];
  EXPECT_EQ(finding.cause, Cause::kStreamsInHostMemoryRace);  // Neither agent has a fiber.
  ASSERT_EQ(finding.parties.size(), 2);
  EXPECT_EQ(finding.parties[0].agent, agents.second.id());
  EXPECT_EQ(finding.parties[0].access, Access::kRead);
  EXPECT_EQ(finding.parties[1].agent, agents.first.id());
  EXPECT_EQ(finding.parties[1].access, Access::kWrite);
  EXPECT_EQ(finding.parties[1].when, then);
}

TEST(HostRaceDetector, FindsNothingAfterReleaseAndAcquire) {
  TwoAgents agents;
  write(agents.first, kWord);
  order::VectorClock message;
  agents.first.release(message);
  agents.second.acquire(message);
  EXPECT_TRUE(check_race_quickly(agents.second, kWord.begin, kWord.size(), Access::kRead));
  write(agents.second, kWord);
  EXPECT_TRUE(outcome().findings.empty());
}

TEST(HostRaceDetector, CallsAnUnorderedFreeAUseAfterFree) {
  TwoAgents agents;
  check_race(agents.first, kWord, Access::kRead, SiteId::kNone);
  check_free(agents.second, kWord, SiteId::kNone);
  ASSERT_EQ(outcome().findings.size(), 1);
  EXPECT_EQ(outcome().findings[0].cause, Cause::kHostFreeRace);
  EXPECT_EQ(outcome().findings[0].kind(), Kind::kUseAfterFree);
}

TEST(HostRaceDetector, ExcusesOnlyTheBytesThatItIsToldOf) {
  TwoAgents agents;
  const Range next = Range::sized(kWord.end, 8);
  excuse_races(kWord);
  write(agents.first, {kWord.begin, next.end});
  write(agents.second, kWord);
  EXPECT_TRUE(outcome().findings.empty());
  write(agents.second, next);
  EXPECT_EQ(outcome().findings.size(), 1);
}

TEST(HostRaceDetector, ForgetsAllOfAStackThatIsReused) {
  TwoAgents agents;
  const auto deep_in = [](size_t slot) { return Range::sized(stacks::top_of(slot) - 20'000, 8); };
  write(agents.first, deep_in(1));
  write(agents.first, deep_in(2));
  forget_stack_accesses(1);
  write(agents.second, deep_in(1));
  EXPECT_TRUE(outcome().findings.empty());
  write(agents.second, deep_in(2));
  EXPECT_EQ(outcome().findings.size(), 1);
}

TEST(HostRaceDetector, StartsAfreshInEachWorld) {
  {
    TwoAgents earlier;
    excuse_races(kWord);
    write(earlier.first, kWord);
  }
  TwoAgents agents;
  write(agents.second, kWord);
  EXPECT_TRUE(outcome().findings.empty()) << "the earlier world's access is still there";
  write(agents.first, kWord);
  EXPECT_EQ(outcome().findings.size(), 1) << "the earlier world's excuse is still there";
}

}  // namespace
}  // namespace heddle::sim::checks
