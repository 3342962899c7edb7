#include "sim/host/teams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "sim/base/address_table.hpp"
#include "sim/host/stack_size.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host::teams {
namespace {

// A loop, `sections` or `single`, whose items the members take in chunks.
struct Share {
  uint64_t count;
  uint64_t chunk;
  uint64_t next = 0;
};

struct Team {
  std::vector<Agent*> members;
  std::vector<Share> shares;    // In the order in which every member meets them.
  std::vector<Agent*> arrived;  // At the current barrier.
  uint64_t round = 0;           // How many barriers the team has passed.
  order::VectorClock arrivals;
};

// A thread's place in the innermost parallel region that it is in.
struct Membership {
  Team* team = nullptr;
  int number = 0;
  int level = 0;
  size_t shares_begun = 0;
  Loop loop;
};

struct Member {
  Membership membership;
  int default_size = 0;
  std::vector<Agent*> pool;                     // The threads that serve the regions it begins.
  const std::function<void()>* body = nullptr;  // What a pool's thread is to run next.
};

struct Teams {
  AddressTable<Member> members;  // By agent id.
  // A team is kept after its region, since members look at it as they leave the last barrier.
  std::deque<Team> teams;
};

Team& new_team(Agent& leader) {
  return state<Teams>().teams.emplace_back(Team{{&leader}});
}

Member& member_for(Agent& agent) {
  Member& member = state<Teams>().members[index_of(agent.id())];
  if (member.membership.team == nullptr) member.membership.team = &new_team(agent);
  return member;
}

Membership& membership() {
  return member_for(self()).membership;
}

Wait wait_at_barrier(const Team& team) {
  Wait wait = fmt::format("at an OpenMP barrier that {} of {} threads have reached",
                          team.arrived.size(), team.members.size());
  for (Agent* member : team.members) {
    if (std::ranges::count(team.arrived, member) == 0) wait.awaited.push_back(member->id());
  }
  return wait;
}

// The life of a pool's thread.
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
  const Membership outer = leader.membership;
  const size_t wanted = outer.level > 0 ? 1 : size != 0 ? size : default_size();
  Team& team = new_team(self());
  order::VectorClock start;
  self().release(start);
  for (size_t number = 1; number < wanted; ++number) {
    if (leader.pool.size() < number) {
      leader.pool.push_back(&start_service_thread(fmt::format("OpenMP thread {}", number), serve,
                                                  stack_size::of_openmp_threads()));
    }
    Agent& agent = *team.members.emplace_back(leader.pool[number - 1]);
    member_for(agent).membership = {&team, static_cast<int>(number), 1};
    member_for(agent).body = &body;
    agent.acquire(start);
    scheduler().wake(agent);
  }
  statistics().threads = std::max(statistics().threads, wanted);
  scheduler().progress();
  leader.membership = {&team, 0, outer.level + 1};
  scheduler().point({"begin a parallel region", Step::kPrivate});
  body();
  barrier();
  leader.membership = outer;
}

void barrier() {
  Team& team = *membership().team;
  if (team.members.size() == 1) return;
  scheduler().point({"arrive at an OpenMP barrier", reinterpret_cast<Address>(&team)});
  scheduler().progress();
  self().release(team.arrivals);
  team.arrived.push_back(&self());
  if (team.arrived.size() == team.members.size()) {
    team.arrived.clear();
    ++team.round;
    for (Agent* member : team.members) {
      member->acquire(team.arrivals);
      scheduler().wake(*member);
    }
    return;
  }
  for (const uint64_t round = team.round; team.round == round;) {
    block({"leave a barrier", Step::kPrivate}, [&] { return wait_at_barrier(team); });
  }
}

int member_number() {
  return membership().number;
}

int team_size() {
  return static_cast<int>(membership().team->members.size());
}

int nesting_level() {
  return membership().level;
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
  Membership& own = membership();
  if (own.shares_begun++ == own.team->shares.size()) {
    own.team->shares.push_back({count, std::max<uint64_t>(chunk, 1)});
  }
}

std::optional<std::pair<uint64_t, uint64_t>> next_share() {
  const Membership& own = membership();
  scheduler().point({"take shared work", reinterpret_cast<Address>(&own.team->shares)});
  Share& share = own.team->shares[own.shares_begun - 1];
  if (share.next == share.count) return std::nullopt;
  scheduler().progress();
  const uint64_t first = share.next;
  share.next += std::min(share.chunk, share.count - first);
  return std::pair(first, share.next);
}

Loop& current_loop() {
  return membership().loop;
}

}  // namespace heddle::sim::host::teams
