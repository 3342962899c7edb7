// ByteSet against a plain model with one flag for each byte.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/order/byte_set.hpp"

namespace heddle::sim::order {
namespace {

constexpr Address kBase = 0x1234'0200;

// Short ones are as likely as long ones.
Range random_range(Random& random, uint64_t size) {
  const uint64_t begin = random.below(size);
  const uint64_t longest = std::min(size - begin, uint64_t{1} << random.below(20));
  return Range::sized(kBase + begin, 1 + random.below(longest));
}

std::vector<char> members(const ByteSet& set, uint64_t size) {
  std::vector<char> bytes(size);
  set.for_each_piece([&](Range range, const ByteMask* mask) {
    for (Address at = range.begin; at < range.end; ++at) {
      bytes.at(at - kBase) += mask == nullptr || mask->bits[at - mask->begin] ? 1 : 0;
    }
  });
  return bytes;
}

TEST(ByteSet, AgreesWithOneFlagForEachByte) {
  Random random(1);
  for (const uint64_t size : {1, 64, 65, 4096, 5000, 270'000}) {
    ByteSet set(Range::sized(kBase, size));
    std::vector<char> model(size);
    for (int round = 0; round < 1000; ++round) {
      const Range changed = random_range(random, size);
      const bool member = random.below(2) == 0;
      member ? set.insert(changed) : set.erase(changed);
      std::fill_n(&model[changed.begin - kBase], changed.size(), member);

      const Range asked = random_range(random, size);
      for (const bool wanted : {false, true}) {
        const auto* found =
            static_cast<char*>(std::memchr(&model[asked.begin - kBase], wanted, asked.size()));
        ASSERT_EQ(set.find(asked, wanted).value_or(0), found ? kBase + (found - model.data()) : 0);
      }
    }
    EXPECT_EQ(members(set, size), model);
    set.erase(Range::sized(kBase, size));
    EXPECT_TRUE(set.empty());
  }
}

TEST(ByteSet, HoldsGigabytesAsOneRun) {
  const Range all = Range::sized(kBase, uint64_t{80} << 30);
  const Range hole = Range::sized(kBase + (uint64_t{33} << 30) + 1, 3);
  ByteSet set(all);
  set.insert(all);
  set.erase(hole);
  std::vector<Range> runs;
  set.for_each_run(all, [&](Range run) { runs.push_back(run); });
  EXPECT_EQ(runs, std::vector<Range>({{all.begin, hole.begin}, {hole.end, all.end}}));
}

}  // namespace
}  // namespace heddle::sim::order
