// NCCL's communicators, with all their ranks in this process.
//
// A `Rank` is what the program's ncclComm_t names, and a `Communicator` is what its ranks share.
// Ranks wait for each other in two places: threads do in calls that set something up
// (meetings.hpp), and streams do in collectives, sends and receives (launch.hpp). Nothing here is
// ever removed.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/device/events.hpp"
#include "sim/device/graph.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/misuse.hpp"
#include "sim/libraries/nccl/transfer.hpp"

namespace heddle::sim::libraries::nccl {

inline constexpr const StandIn& kLibrary = stand_in_named("NCCL");
inline constexpr StatusCode kInvalidArgument = kLibrary.statuses.invalid_value;
inline constexpr StatusCode kInvalidUsage = kLibrary.statuses.not_supported;
inline constexpr int kInProgress = 7;

// Like `require`, and keeps `why` for ncclGetLastError.
void demand(bool condition, const char* why, const StatusCode& status = kInvalidArgument);

struct Communicator;
struct Exchange;
struct Meeting;

// The calls that must match, and so are counted together: all collectives, or the sends and
// receives from one rank to another.
struct Route {
  static constexpr int kEveryRank = -1;

  static Route of(const Transfer& transfer);
  // The ranks that make those calls, among `ranks` of them.
  std::vector<int> members(int ranks) const;
  bool operator<(const Route& other) const {
    return std::pair(sender, receiver) < std::pair(other.sender, other.receiver);
  }

  int sender = kEveryRank;
  int receiver = kEveryRank;
};

struct Options {
  bool blocks = true;  // Otherwise a thread of NCCL's own finishes each call.
  bool shares_with_children = false;
};

// What a rank may share with those that are split from it.
struct Resources {
  // Recorded after each launch and awaited before the next, whichever streams they are on.
  device::Event last_launch;
  bool aborted = false;
};

struct Rank {
  bool is_aborted() const { return resources->aborted; }
  // "rank 1 of communicator 2"
  std::string name() const;

  Communicator* communicator = nullptr;  // Null until all ranks have joined.
  int number = 0;
  device::Device* device = nullptr;
  Options options;
  std::shared_ptr<Resources> resources = std::make_shared<Resources>();

  int status = 0;  // As ncclCommGetAsyncError gives it.
  order::VectorClock status_clock;
  bool finalized = false;
  SoleUser user;

  size_t meetings = 0;               // How many of its communicator's it has come to.
  std::map<Route, uint64_t> issued;  // Calls that threads have made.
  // Calls that streams have reached, by route and by place among its members.
  std::map<std::pair<Route, size_t>, uint64_t> begun;
  std::set<const device::Graph*> capturing_graphs;
};

struct Communicator {
  int size() const { return static_cast<int>(ranks.size()); }

  int number = 0;  // From 1, for reports.
  std::vector<Rank*> ranks;
  int destroyed_ranks = 0;
  std::vector<std::shared_ptr<Meeting>> meetings;
  // Those that some member's stream has reached and another's has not, by their place on the route.
  std::map<std::pair<Route, uint64_t>, std::shared_ptr<Exchange>> exchanges;
};

// What a thread or a stream waits for, as it stands when a hang is reported.
struct Impasse {
  Cause cause = Cause::kCollectiveNeverJoined;
  std::string who;   // "rank 0 of communicator 1"
  std::string what;  // Completes "waits ...".
  std::vector<AgentId> awaited;
};

struct Waiter {
  Agent* agent = nullptr;
  std::function<Impasse()> explain;
};

struct Library {
  std::deque<Communicator> communicators;
  std::vector<std::shared_ptr<Meeting>> foundings;  // One for each unique id.
  // On each device, the end of the last launch with a collective, and whose it is.
  std::map<const device::Device*, std::pair<device::CompletionPointer, const Rank*>>
      last_collective;
  std::list<Waiter> waiters;  // See waits.hpp.
  const char* last_error = "";
};

Library& library();

// The running thread uses `rank`. Reports an earlier use that is not ordered before this one.
void check_sole_user(Rank& rank);

// "rank 1", "ranks 1 and 2", "ranks 0, 2 and 3".
std::string ranks_in_words(const std::vector<int>& numbers);

}  // namespace heddle::sim::libraries::nccl
