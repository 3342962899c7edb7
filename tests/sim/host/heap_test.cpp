// The program's heap: each mistake has its own cause, and names its block and its parties.
#include "sim/host/heap.hpp"

#include <set>

#include "sim/host/mappings.hpp"
#include "sim/host/services.hpp"
#include "tests/sim/host/schedules.hpp"

namespace heddle::sim::test {
namespace {

using testing::Each;
using testing::ElementsAre;

int* allocate_ints(uint64_t count) {
  return static_cast<int*>(host::allocate(count * sizeof(int), 16));
}

void free_ints(int* block) {
  host::release(block, true);
}

TEST(HostHeap, UseAfterFreeNamesTheBlockAndAllThreeAgents) {
  for (const uint64_t count : {4, 1 << 20}) {
    int* block = nullptr;
    const Execution execution = run([&] {
      join(start_thread([&] { block = allocate_ints(count); }));
      join(start_thread([&] { free_ints(block); }));
      store(block[2], 1);
    });
    ASSERT_THAT(execution, finds(Cause::kHostUseAfterFree));
    EXPECT_THAT(parts_of(execution),
                ElementsAre(Part{Role::kActs, 0}, Part{Role::kFreed, 2}, Part{Role::kCreated, 1}));
    const RawFinding& finding = execution.findings[0];
    EXPECT_EQ(finding.parties[0].access, Access::kWrite);
    EXPECT_EQ(finding.parties[1].when, (Epoch{1, AgentId{2}}));
    EXPECT_EQ(finding.object.type, Object::Type::kBlock);
    EXPECT_EQ(finding.object.address, reinterpret_cast<Address>(block));
  }
}

TEST(HostHeap, BoundsAreExact) {
  const auto read_at = [](int index) { return run([=] { load(allocate_ints(5)[index]); }); };
  EXPECT_THAT(read_at(-1), finds(Cause::kHostOutOfBounds));
  EXPECT_THAT(read_at(0), finds());
  EXPECT_THAT(read_at(4), finds());
  EXPECT_THAT(read_at(5), finds(Cause::kHostOutOfBounds));
}

TEST(HostHeap, FreeingFindsAnOverrunThatNoProbeSaw) {
  const auto body = [] {
    int* block = allocate_ints(5);
    block[5] = 0;
    free_ints(block);
  };
  EXPECT_THAT(run(body), finds(Cause::kHostGuardDamaged));
}

TEST(HostHeap, EachBadFreeHasItsCause) {
  const auto free_twice = [] {
    int* block = allocate_ints(1);
    free_ints(block);
    free_ints(block);
  };
  const auto free_local = [] {
    int local = 0;
    free_ints(&local);
  };
  const auto free_pinned = [] {
    host::release(host::allocate_driver_block(8, 16, "pinned"), true);
  };
  EXPECT_THAT(run(free_twice), finds(Cause::kHostDoubleFree));
  EXPECT_THAT(run(free_local), finds(Cause::kHostFreeOfForeignPointer));
  EXPECT_THAT(run(free_pinned), finds(Cause::kHostFreeOfDriverBlock));
  EXPECT_THAT(run([] { free_ints(allocate_ints(2) + 1); }),
              finds(Cause::kHostFreeOfInteriorPointer));
}

TEST(HostHeap, ANegativeSizeIsAFindingAndAHugeOneOnlyFails) {
  EXPECT_THAT(run([] { host::allocate(static_cast<uint64_t>(-8), 16); }),
              finds(Cause::kHostSizeOverflow));
  EXPECT_THAT(run([] { EXPECT_EQ(host::allocate(uint64_t{1} << 50, 16), nullptr); }), finds());
}

TEST(HostHeap, UsesABlockAgainOnlyAfterItsQuarantine) {
  const auto body = [] {
    int* first = allocate_ints(4);
    free_ints(first);
    EXPECT_NE(allocate_ints(4), first);
    host::end_quarantine();
    EXPECT_EQ(allocate_ints(4), first);
    EXPECT_EQ(load(first[0]), 0);
  };
  EXPECT_THAT(run(body), finds());
}

TEST(HostHeap, GivesAddressesThatDoNotDependOnTheSchedule) {
  std::set<std::pair<int, int*>> blocks;
  const auto body = [&] {
    run_threads(3, [&](int number) { blocks.emplace(number, allocate_ints(4)); });
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
  EXPECT_EQ(blocks.size(), 3U);
}

TEST(HostHeap, OnlyALiveBlockKeepsItsPointersReachable) {
  // These lie on the test's own heap, which the search never reads.
  const std::vector<host::LeakCandidate> candidates = {
      {Range::sized(address_map::kDeviceAddresses.begin + 0x7100, 64)},
      {Range::sized(address_map::kDeviceAddresses.begin + 0x9300, 64)}};
  std::vector<bool> reachable;
  run([&] {
    auto* const roots =
        static_cast<Address**>(host::map_anonymous(4096, host::PageState::kWritable));
    for (size_t index = 0; index < 2; ++index) {
      roots[index] = static_cast<Address*>(host::allocate(8192, 16));
      roots[index][1000] = candidates[index].range.begin + 8;
    }
    host::release(roots[1], true);
    host::at_end([&] { reachable = host::find_reachable(candidates); });
  });
  EXPECT_THAT(reachable, ElementsAre(true, false));
}

}  // namespace
}  // namespace heddle::sim::test
