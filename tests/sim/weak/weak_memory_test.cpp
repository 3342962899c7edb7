// What litmus tests do not reach: the model's bounds, locks, and memory that changes behind it.
#include "sim/order/weak_memory.hpp"

#include <gmock/gmock.h>

#include <map>

namespace heddle::sim::order {
namespace {

using testing::ElementsAre;

// A writer stores data and then raises a relaxed flag, which a reader sees.
class Stores : public testing::Test {
 protected:
  static constexpr Range kData = Range::sized(0x100, 8);
  static constexpr Range kFlag = Range::sized(0x200, 4);

  Stores() {
    writer_.start(AgentId{0});
    reader_.start(AgentId{1});
    third_.start(AgentId{2});
  }

  AtomicAccess access_to(Range range, AtomicAccess::Kind kind, MemoryOrder order) {
    return {range, kind, order, order, values_[range.begin], 0, now_};
  }

  void store(Range range, int value, MemoryOrder order = MemoryOrder::kRelaxed) {
    const AtomicAccess access = access_to(range, AtomicAccess::Kind::kStore, order);
    WeakMemory::Operation operation(memory_, writer_, access);
    operation.read(0, true);
    values_[range.begin] = operation.write(value);
  }

  void load(AgentClock& agent, Range range, size_t age = 0,
            MemoryOrder order = MemoryOrder::kRelaxed) {
    const AtomicAccess access = access_to(range, AtomicAccess::Kind::kLoad, order);
    WeakMemory::Operation operation(memory_, agent, access);
    operation.read(age, false);
    operation.end_as_load();
  }

  void signal() {
    store(kFlag, 1);
    load(reader_, kFlag);
  }

  // The values that a load could read now.
  std::vector<int> offered(AgentClock& agent, Range range = kData,
                           MemoryOrder order = MemoryOrder::kRelaxed) {
    const AtomicAccess access = access_to(range, AtomicAccess::Kind::kLoad, order);
    const WeakMemory::Operation operation(memory_, agent, access);
    const WeakMemory::Operation::Places places = operation.places();
    is_bounded_ = places.is_bounded;
    std::vector<int> values(places.count);
    for (size_t index = 0; index < places.count; ++index) {
      values[index] = static_cast<int>(operation.store_at(places.ages[index]).value);
    }
    return values;
  }

  WeakMemory memory_;
  AgentClock writer_;
  AgentClock reader_;
  AgentClock third_;
  std::map<Address, AtomicValue> values_;
  uint64_t now_ = 0;
  bool is_bounded_ = false;
};

TEST_F(Stores, AreMissedOnlyWhereNoScheduleWouldDoTheSame) {
  store(kData, 1);
  store(kData, 2);
  EXPECT_THAT(offered(reader_), ElementsAre(2));
  signal();
  EXPECT_THAT(offered(reader_), ElementsAre(2, 1, 0));
  EXPECT_FALSE(is_bounded_);
}

TEST_F(Stores, ALockPassesOnWhatWasSeenAndWhatMayBeMissed) {
  store(kData, 1);
  store(kData, 2);
  signal();
  load(reader_, kData, 1);
  VectorClock lock;
  reader_.release(lock);
  load(reader_, kData);
  third_.acquire(lock);
  EXPECT_THAT(offered(third_), ElementsAre(2, 1));
}

TEST_F(Stores, AStaleLoadAcquiresOnlyFromItsOwnStore) {
  const Epoch first = writer_.epoch();
  store(kData, 1, MemoryOrder::kRelease);
  const Epoch second = writer_.epoch();
  store(kData, 2, MemoryOrder::kRelease);
  signal();
  load(reader_, kData, 1, MemoryOrder::kAcquire);
  EXPECT_TRUE(reader_.clock().covers(first));
  EXPECT_FALSE(reader_.clock().covers(second));
}

TEST_F(Stores, APollerSeesThemInTheEnd) {
  store(kData, 1);
  signal();
  for (int poll = 0; poll < WeakMemory::kMaxMisses; ++poll) {
    ASSERT_THAT(offered(reader_), ElementsAre(1, 0));
    load(reader_, kData, 1);
  }
  EXPECT_THAT(offered(reader_), ElementsAre(1));
  EXPECT_TRUE(is_bounded_);
}

TEST_F(Stores, AreSeenOnceTimeHasPassed) {
  store(kData, 1);
  now_ += WeakMemory::kMaxDelay + 1;
  store(kData, 2);
  signal();
  EXPECT_THAT(offered(reader_), ElementsAre(2, 1));
}

TEST_F(Stores, OnlyTheLatestAreKept) {
  for (int value = 1; value <= 100; ++value) store(kData, value);
  signal();
  const size_t count = offered(reader_).size();
  EXPECT_GE(count, StoreHistory::kKept);
  EXPECT_LT(count, 2 * StoreHistory::kKept);
  EXPECT_TRUE(is_bounded_);
}

TEST_F(Stores, ASeqCstLoadMissesNoneThatItCannotJudge) {
  store(kData, 1);
  signal();
  EXPECT_THAT(offered(reader_, kData, MemoryOrder::kSequential), ElementsAre(1, 0));
  for (size_t poll = 0; poll < SeqCstOrder::kKept; ++poll) load(reader_, kFlag);
  EXPECT_THAT(offered(reader_), ElementsAre(1, 0));
  EXPECT_THAT(offered(reader_, kData, MemoryOrder::kSequential), ElementsAre(1));
  EXPECT_TRUE(is_bounded_);
}

TEST_F(Stores, AWriteBehindTheModelVoidsThem) {
  store(kData, 1);
  signal();
  values_[kData.begin] = 7;
  EXPECT_THAT(offered(reader_), ElementsAre(7));
}

TEST_F(Stores, ReusingTheirMemoryVoidsThem) {
  store(kData, 1);
  signal();
  memory_.forget(kFlag);
  EXPECT_THAT(offered(reader_), ElementsAre(1, 0));
  memory_.forget(kData);
  EXPECT_THAT(offered(reader_), ElementsAre(1));
}

TEST_F(Stores, AnAccessOfAnotherSizeVoidsThem) {
  store(kData, 1);
  signal();
  load(reader_, Range::sized(kData.begin + 4, 4));
  EXPECT_THAT(offered(reader_), ElementsAre(1));
  store(kData, 2);
  signal();
  EXPECT_THAT(offered(reader_, Range::sized(kData.begin, 4)), ElementsAre(2));
}

}  // namespace
}  // namespace heddle::sim::order
