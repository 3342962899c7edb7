#include "sim/host/teams.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/address_table.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host::teams {
namespace {

struct Share {
  uint64_t count;
  uint64_t chunk;
  uint64_t next = 0;
};

struct Team {
  std::vector<Agent*> members;
  std::vector<Share> shares;  // In the order in which every member meets them.
  size_t arrived = 0;
  uint64_t round = 0;
  VectorClock arrivals;
};

struct Seat {
  Team* team = nullptr;
  int number = 0;
  int level = 0;
  size_t shares_begun = 0;
  Loop loop;
};

struct Member {
  Seat seat;
  int default_size = 0;
  std::vector<Agent*> pool;
  const std::function<void()>* body = nullptr;  // Given to a pool's thread.
};

Member& member_for(const Agent& agent) {
  static constinit AddressTable<Member> members;
  Member& member = members[index_of(agent.id())];
  if (member.seat.team == nullptr) member.seat.team = new Team{{&scheduler().agent(agent.id())}};
  return member;
}

Seat& seat() {
  return member_for(self()).seat;
}

void serve() {
  for (Member& member = member_for(self());; idle()) {
    while (member.body != nullptr) {
      (*std::exchange(member.body, nullptr))();
      barrier();
    }
  }
}

}  // namespace

void run_parallel(unsigned size, const std::function<void()>& body) {
  Member& leader = member_for(self());
  const Seat outer = leader.seat;
  const size_t wanted = outer.level > 0 ? 1 : size != 0 ? size : default_size();
  // Members look at it as they leave the last barrier, after we may have.
  Team& team = *new Team{{&self()}};
  VectorClock start;
  self().release(start);
  for (size_t number = 1; number < wanted; ++number) {
    if (leader.pool.size() < number) {
      leader.pool.push_back(&start_service_thread(fmt::format("OpenMP thread {}", number), serve));
    }
    Agent& agent = *team.members.emplace_back(leader.pool[number - 1]);
    member_for(agent).seat = {&team, static_cast<int>(number), 1};
    member_for(agent).body = &body;
    agent.acquire(start);
    scheduler().wake(agent);
  }
  statistics().threads = std::max(statistics().threads, wanted);
  scheduler().progress();
  leader.seat = {&team, 0, outer.level + 1};
  scheduler().point({"begin a parallel region", Step::kPrivate});
  body();
  barrier();
  leader.seat = outer;
}

void barrier() {
  Team& team = *seat().team;
  if (team.members.size() == 1) return;
  scheduler().point({"arrive at an OpenMP barrier", reinterpret_cast<Address>(&team)});
  scheduler().progress();
  self().release(team.arrivals);
  if (++team.arrived == team.members.size()) {
    team.arrived = 0;
    ++team.round;
    for (Agent* member : team.members) {
      member->acquire(team.arrivals);
      scheduler().wake(*member);
    }
    return;
  }
  const auto explain = [&] {
    return fmt::format("at an OpenMP barrier that {} of {} threads have reached", team.arrived,
                       team.members.size());
  };
  for (const uint64_t round = team.round; team.round == round;) {
    block({"leave a barrier", Step::kPrivate}, explain);
  }
}

int member_number() {
  return seat().number;
}

int team_size() {
  return static_cast<int>(seat().team->members.size());
}

int nesting_level() {
  return seat().level;
}

// The real machine's OMP_NUM_THREADS would not travel with a replay, so --cpus decides.
int default_size() {
  const int chosen = member_for(self()).default_size;
  return chosen > 0 ? chosen : settings().cpus;
}

void set_default_size(int size) {
  member_for(self()).default_size = size;
}

void begin_sharing(uint64_t count, uint64_t chunk) {
  Seat& own = seat();
  if (own.shares_begun++ == own.team->shares.size()) {
    own.team->shares.push_back({count, std::max<uint64_t>(chunk, 1)});
  }
}

std::optional<std::pair<uint64_t, uint64_t>> next_share() {
  const Seat& own = seat();
  scheduler().point({"take shared work", reinterpret_cast<Address>(&own.team->shares)});
  Share& share = own.team->shares[own.shares_begun - 1];
  if (share.next == share.count) return std::nullopt;
  scheduler().progress();
  const uint64_t first = share.next;
  share.next += std::min(share.chunk, share.count - first);
  return std::pair(first, share.next);
}

Loop& current_loop() {
  return seat().loop;
}

}  // namespace heddle::sim::host::teams
