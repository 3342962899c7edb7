// The range-based shadow structures, each against a plain model with one entry a byte.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/order/byte_set.hpp"
#include "sim/order/range_history.hpp"

namespace heddle::sim::device {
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

// Three agents that now and then learn of each other, and every access that they have made.
class HistoryModel {
 public:
  static constexpr uint64_t kSize = 6000;

  explicit HistoryModel(uint64_t seed) : random_(seed) {
    for (uint16_t agent = 0; agent < 3; ++agent) clocks_[agent].advance(AgentId{agent});
  }

  // Makes one access. Returns whether the history and the model each find a race.
  std::pair<bool, bool> step() {
    const auto agent = static_cast<AgentId>(random_.below(3));
    VectorClock& clock = clocks_[index_of(agent)];
    for (uint16_t other = 0; other < 3; ++other) {
      if (random_.below(4) == 0) continue;
      clock.join(clocks_[other]);
      clocks_[other].advance(AgentId{other});
    }
    const AccessRecord deed{.epoch = {clock.at(agent), agent},
                            .access = static_cast<Access>(random_.below(4)),
                            .serial = static_cast<uint32_t>(past_.size())};

    // Like a kernel's slices, two parts of one deed.
    bool found = false;
    ByteSet all(Range::sized(kBase, kSize));
    for (int part = 0; part < 2; ++part) {
      ByteSet bytes(Range::sized(kBase, kSize));
      const Range span = random_range(random_, kSize);
      const uint64_t stride = 1 + random_.below(4);
      for (Address at = span.begin; at < span.end; at += stride) {
        bytes.insert(Range::sized(at, 1));
        all.insert(Range::sized(at, 1));
      }
      bytes.for_each_piece([&](Range range, const ByteMask* mask) {
        found |= history_.add(range, mask, deed, clock).has_value();
      });
    }
    Past now{deed};
    all.for_each_run(Range::sized(kBase, kSize), [&](Range run) {
      for (Address at = run.begin; at < run.end; ++at) now.bytes.set(at - kBase);
    });
    const bool expected = std::ranges::any_of(past_, [&](const Past& old) {
      return conflict(old.deed.access, deed.access) && !clock.covers(old.deed.epoch) &&
             (old.bytes & now.bytes).any();
    });
    past_.push_back(now);
    return {found, expected};
  }

 private:
  struct Past {
    AccessRecord deed;
    std::bitset<kSize> bytes;
  };

  Random random_;
  std::array<VectorClock, 3> clocks_;
  History history_;
  std::vector<Past> past_;
};

TEST(History, FindsExactlyTheFirstRace) {
  int races = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    HistoryModel model(seed);
    for (int step = 0; step < 40; ++step) {
      const auto [found, expected] = model.step();
      ASSERT_EQ(found, expected) << "seed " << seed << ", step " << step;
      if (!found) continue;
      ++races;
      break;
    }
  }
  EXPECT_GT(races, 20);
  EXPECT_LT(races, 100);
}

TEST(History, StaysSmallWhenPiecesOfOneAccessArriveInAnyOrder) {
  VectorClock clock;
  clock.advance(AgentId{0});
  History history;
  for (uint64_t piece = 0; piece < 1000; ++piece) {
    history.add(Range::sized(kBase + piece * 7 % 1000 * 128, 128), nullptr, {.epoch = {1}}, clock);
  }
  EXPECT_EQ(history.segment_count(), 1);
}

}  // namespace
}  // namespace heddle::sim::device
