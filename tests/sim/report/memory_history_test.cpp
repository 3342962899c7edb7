#include "sim/report/formats/memory_history.hpp"

#include <gmock/gmock.h>

namespace heddle::sim {
namespace {

using Type = Timeline::MemoryChange::Type;
using LiveAndCached = std::vector<std::pair<uint64_t, uint64_t>>;

LiveAndCached totals(const std::vector<std::tuple<Type, uint64_t, uint64_t>>& changes) {
  Timeline timeline;
  for (const auto& [type, address, bytes] : changes) {
    timeline.memory.push_back({.type = type, .address = address, .bytes = bytes, .charge = bytes});
  }
  LiveAndCached result;
  for (const MemoryHistory::Step& step : memory_history(timeline).steps) {
    result.emplace_back(step.live_bytes, step.cached_bytes);
  }
  return result;
}

TEST(MemoryHistory, FreeingAPoolEndsItsBlocks) {
  EXPECT_EQ(totals({{Type::kAllocate, 1000, 100},
                    {Type::kHandOut, 1010, 30},
                    {Type::kFree, 1000, 100},
                    {Type::kTakeBack, 1010, 30}}),
            (LiveAndCached{{0, 100}, {30, 70}, {0, 100}, {0, 0}}));
}

TEST(MemoryHistory, BlocksThatOverlapOrLieNowhereAreLeftOut) {
  EXPECT_EQ(totals({{Type::kAllocate, 1000, 100},
                    {Type::kHandOut, 1010, 30},
                    {Type::kHandOut, 1000, 11},
                    {Type::kHandOut, 1039, 5},
                    {Type::kHandOut, 5000, 5},
                    {Type::kHandOut, 1040, 5}}),
            (LiveAndCached{{0, 100}, {30, 70}, {35, 65}}));
}

}  // namespace
}  // namespace heddle::sim
