#include "sim/report/formats/culprits.hpp"

#include <gmock/gmock.h>

namespace heddle::sim {
namespace {

using testing::ElementsAre;
using Marks = std::vector<Timeline::Mark>;

Timeline::Mark waiter(uint32_t lane, std::vector<uint32_t> awaited) {
  return {.lane = lane, .role = Role::kWaits, .is_pending = true, .awaited = std::move(awaited)};
}

TEST(Culprits, AreTheCycleAndNotThoseWhoWaitBehindIt) {
  EXPECT_THAT(find_culprits(Marks{waiter(0, {1}), waiter(1, {2}), waiter(2, {1})}),
              ElementsAre(false, true, true));
  EXPECT_THAT(find_culprits(Marks{waiter(0, {1}), waiter(1, {1})}), ElementsAre(false, true));
}

TEST(Culprits, ACycleMayPassThroughAnyOfSeveralAwaitedAgents) {
  EXPECT_THAT(find_culprits(Marks{waiter(0, {1, 2, 7}), waiter(1, {}), waiter(2, {0})}),
              ElementsAre(true, false, true));
}

TEST(Culprits, WithoutACycleAreAllWhoWait) {
  EXPECT_THAT(find_culprits(Marks{{.role = Role::kCreated}, waiter(0, {1}), waiter(1, {})}),
              ElementsAre(false, true, true));
}

TEST(Culprits, OfAUseAfterFreeAreTheAccessAndTheFree) {
  EXPECT_THAT(
      find_culprits(Marks{{.role = Role::kActs}, {.role = Role::kCreated}, {.role = Role::kFreed}}),
      ElementsAre(true, false, true));
}

TEST(Culprits, OfALeakIsItsFirstAllocation) {
  EXPECT_THAT(find_culprits(Marks{{.role = Role::kCreated}, {.role = Role::kCreated}}),
              ElementsAre(true, false));
  EXPECT_THAT(find_culprits({}), ElementsAre());
}

}  // namespace
}  // namespace heddle::sim
