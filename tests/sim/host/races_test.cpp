// The host race detector against a model that remembers every access.
#include <gtest/gtest.h>

#include <deque>

#include "sim/base/random.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/checks/shadow.hpp"

namespace heddle::sim {
namespace {

using address_map::kPage;

struct Deed {
  Range range;
  Access access;
  Epoch epoch;
  bool frees;
};

class HostRaces : public testing::Test {
 protected:
  HostRaces() {
    install(world_);
    world_.settings.keep_going = true;
    sites().set_detailed(false);
    for (int count = 0; count < 40; ++count) scheduler().add(agents_.emplace_back("an agent"));
  }

  // Mostly small and aligned, and close together so that they meet.
  Range draw_range(Address base) {
    const uint64_t kind = random_.below(40);
    if (kind == 0) return Range::sized(base, kPage);
    const uint64_t size = kind < 8 ? 1 + random_.below(90) : uint64_t{1} << random_.below(4);
    const uint64_t offset = random_.below(96);
    return Range::sized(base + (kind < 8 ? offset : offset / size * size), size);
  }

  bool detector_finds_race(Agent& agent, const Deed& deed) {
    const auto site = static_cast<SiteId>(random_.below(10) == 0);
    outcome().findings.clear();
    if (deed.frees) {
      checks::check_free(agent, deed.range, site);
    } else if (site != SiteId::kNone || deed.access == Access::kAtomicWrite ||
               !checks::check_race_quickly(agent, deed.range.begin, deed.range.size(),
                                           deed.access)) {
      checks::check_race(agent, deed.range, deed.access, site);
    }
    return !outcome().findings.empty();
  }

  // Makes accesses to a new page, up to the first race that it does not avoid.
  void play(Address base) {
    std::vector<Agent*> team(2 + random_.below(5));
    for (Agent*& member : team) member = &agents_[random_.below(agents_.size())];
    const uint64_t reads_in_ten = random_.below(10);
    std::vector<Deed> past;
    Range freed;
    for (int step = 0; step < 400; ++step) {
      Agent& agent = *team[random_.below(team.size())];
      if (random_.below(3) == 0) {
        VectorClock message;
        team[random_.below(team.size())]->release(message);
        agent.acquire(message);
      }
      const Access access =
          random_.below(10) < reads_in_ten ? Access::kRead : static_cast<Access>(random_.below(4));
      const bool frees = access == Access::kWrite && freed.empty() && random_.below(20) == 0;
      const Range block = Range::sized(base + 16 * random_.below(6), 16 + 16 * random_.below(3));
      const Deed deed = {frees ? block : draw_range(base), access, agent.epoch(), frees};
      if (deed.range.overlaps(freed)) continue;
      const bool races = std::ranges::any_of(past, [&](const Deed& old) {
        return old.range.overlaps(deed.range) && conflict(old.access, access) &&
               !agent.clock().covers(old.epoch);
      });
      if (races && random_.below(40) != 0) continue;
      ASSERT_EQ(detector_finds_race(agent, deed), races) << "page " << base << ", step " << step;
      ++(races ? racy_ : ordered_);
      if (races) return;
      past.push_back(deed);
      if (frees) freed = block;
    }
  }

  World world_{[](Kind /*kind*/) {}};
  std::deque<Agent> agents_;
  Random random_{1};
  int racy_ = 0;
  int ordered_ = 0;
};

// There are enough pages for the later ones to begin with lists in place of cells.
TEST_F(HostRaces, AreExactlyThoseOfAModelThatForgetsNothing) {
  for (Address page = 1; page <= 9000 && !HasFailure(); ++page) play(page * kPage);
  EXPECT_GT(racy_, 5000);
  EXPECT_GT(ordered_, 100'000);
}

}  // namespace
}  // namespace heddle::sim
