// The three access histories against one reference model, and then what is particular to each.
#include <gtest/gtest.h>

#include "tests/sim/order/subjects.hpp"

namespace heddle::sim::order {
namespace {

template <typename Subject>
class History : public testing::Test {
 protected:
  // Makes random accesses, most of which have no race, up to the first one that has.
  void play(uint64_t seed) {
    Random random(seed);
    Subject subject(random);
    ReferenceModel model(Subject::kActors);
    const uint64_t reads_in_ten = random.below(10);
    // Short games test the compact forms of a young history, and long ones those of an old one.
    const uint64_t patience = uint64_t{1} << random.below(6);
    for (int step = 0; step < 400; ++step) {
      while (random.below(3) == 0) subject.synchronize(model);
      const Operation operation = subject.draw(
          random.below(10) < reads_in_ten ? Access::kRead : static_cast<Access>(random.below(4)));
      const bool races = model.has_race(operation);
      if (races && random.below(patience) != 0) continue;

      const std::vector<FoundRace> found = subject.perform(operation);
      for (const FoundRace& race : found) {
        ASSERT_TRUE(model.confirms(operation, race))
            << "a false race: seed " << seed << ", step " << step;
      }
      if (Subject::kIsExact ? races : model.has_race_with_latest(operation)) {
        ASSERT_FALSE(found.empty()) << "a missed race: seed " << seed << ", step " << step;
        ++racy_;
      }
      if (races) return;
      model.add(operation);
      ++ordered_;
    }
  }

  int racy_ = 0;
  int ordered_ = 0;
};

using Subjects = testing::Types<WordSubject, RangeSubject, WarpSubject>;
TYPED_TEST_SUITE(History, Subjects);

TYPED_TEST(History, AgreesWithAModelThatForgetsNothing) {
  for (int seed = 0; seed < TypeParam::kGames && !this->HasFailure(); ++seed) this->play(seed);
  // Both outcomes must be common, or the comparison shows little.
  EXPECT_GT(this->racy_, TypeParam::kGames / 2);
  EXPECT_GT(this->ordered_, TypeParam::kGames * 5);
}

TEST(RangeHistory, StaysSmallWhenPiecesOfOneAccessArriveInAnyOrder) {
  AgentClock agent;
  agent.start(AgentId{0});
  RangeHistory<AgentAccess> history;
  for (uint64_t piece = 0; piece < 1000; ++piece) {
    history.add(Range::sized(piece * 7 % 1000 * 128, 128), nullptr, {agent.epoch()}, agent.clock());
  }
  EXPECT_EQ(history.segment_count(), 1);
}

TEST(RangeHistory, ListsOnlyTheUnorderedAccessesToARange) {
  AgentClock writer;
  writer.start(AgentId{0});
  RangeHistory<AgentAccess> history;
  const auto write = [&](Range range) {
    history.add(range, nullptr, {writer.epoch(), Access::kWrite}, writer.clock());
  };
  write({0, 100});
  VectorClock after_first;
  writer.release(after_first);
  write({100, 200});
  write({300, 400});

  std::vector<Range> listed;
  history.for_each_unordered({50, 300}, after_first, [&](const AgentAccess&, Range range, auto*) {
    listed.push_back(range);
  });
  EXPECT_EQ(listed, std::vector<Range>({{100, 200}}));
}

TEST(WordHistory, TakesTheFastPathOnceAWordHasACell) {
  AgentClock agent;
  agent.start(AgentId{0});
  WordHistory history;
  const auto try_read = [&] { return history.try_add(kMemory.begin, 8, Access::kRead, agent); };
  EXPECT_FALSE(try_read());
  history.add(Range::sized(kMemory.begin, 8), {agent.epoch(), Access::kWrite}, agent.clock());
  EXPECT_TRUE(try_read());
}

// The model does not require these of the warp history.
class WarpHistoryRules : public testing::Test {
 protected:
  static constexpr size_t kOtherBlock = SmallLaunch::kBlockThreads;

  // The threads that an access by `actor` races with.
  Actors rivals(size_t actor, Access access, bool stores_the_same = false) {
    const Operation operation{
        access, static_cast<uint32_t>(access), {{actor, Range::sized(kMemory.begin, 4)}}};
    Actors actors;
    for (const FoundRace& race : launch_.perform(operation, stores_the_same)) {
      actors.push_back(race.earlier_actor);
    }
    return actors;
  }

  Random random_;
  WarpSubject launch_{random_};
};

TEST_F(WarpHistoryRules, KeepsAFarReadBehindNearerOnes) {
  for (const size_t reader : Actors{kOtherBlock, 1, 2, 40}) rivals(reader, Access::kRead);
  launch_.pass_barrier(0);
  EXPECT_EQ(rivals(0, Access::kWrite), Actors{kOtherBlock});
}

TEST_F(WarpHistoryRules, KeepsAFarAtomicWriteBehindNearerOnes) {
  for (const size_t writer : Actors{kOtherBlock, 1, 2, 40}) rivals(writer, Access::kAtomicWrite);
  launch_.pass_barrier(0);
  EXPECT_EQ(rivals(0, Access::kRead), Actors{kOtherBlock});
}

TEST_F(WarpHistoryRules, LetsThreadsStoreOneValueAndReadItBack) {
  rivals(0, Access::kWrite);
  EXPECT_EQ(rivals(1, Access::kWrite, true), Actors{});
  EXPECT_EQ(rivals(0, Access::kRead), Actors{});
  EXPECT_EQ(rivals(kOtherBlock, Access::kRead), Actors{1});
}

}  // namespace
}  // namespace heddle::sim::order
