#include "sim/libraries/nccl/meetings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/hidden_waits.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/nccl/waits.hpp"
#include "sim/process/controller.hpp"

namespace heddle::sim::libraries::nccl {

struct Meeting {
  struct Guest {
    Rank* newcomer = nullptr;  // Of a communicator that the meeting makes.
    int color = 0;
    int key = 0;
  };

  std::vector<int> absent() const {
    std::vector<int> ranks;
    for (size_t rank = 0; rank < guests.size(); ++rank) {
      if (!guests[rank]) ranks.push_back(static_cast<int>(rank));
    }
    return ranks;
  }

  std::vector<std::optional<Guest>> guests;  // By rank. Empty until the first comes.
  order::VectorClock clock;
  bool shares_a_gpu = false;
};

namespace {

constexpr StatusCode kSystemError = {2, "ncclSystemError"};

// The newcomers of one color become a communicator, in the order of their keys.
void make_communicators(Meeting& meeting) {
  std::vector<Meeting::Guest> guests;
  for (const std::optional<Meeting::Guest>& guest : meeting.guests) {
    if (guest->newcomer != nullptr) guests.push_back(*guest);
  }
  std::set<int> gpus;
  for (const Meeting::Guest& guest : guests) gpus.insert(guest.newcomer->device->ordinal);
  meeting.shares_a_gpu = gpus.size() < guests.size();
  if (meeting.shares_a_gpu) return;

  std::ranges::stable_sort(guests, {},
                           [](const auto& guest) { return std::pair(guest.color, guest.key); });
  std::deque<Communicator>& communicators = library().communicators;
  for (size_t index = 0; index < guests.size(); ++index) {
    if (index == 0 || guests[index].color != guests[index - 1].color) {
      communicators.push_back({.number = static_cast<int>(communicators.size()) + 1});
    }
    Rank& newcomer = *guests[index].newcomer;
    newcomer.communicator = &communicators.back();
    newcomer.number = newcomer.communicator->size();
    newcomer.communicator->ranks.push_back(&newcomer);
  }
}

void come_to(Meeting& meeting, int rank, const Meeting::Guest& guest) {
  meeting.guests[rank] = guest;
  scheduler().current().release(meeting.clock);
  if (meeting.absent().empty()) make_communicators(meeting);
  wake_waiters();
}

// Nobody else can know the id unless the process has written a file or a pipe, or has forked.
Cause cause_of_absence(const Rank& rank) {
  return rank.communicator == nullptr && controller::has_done_irreversibly()
             ? Cause::kRanksInOtherProcesses
             : Cause::kCollectiveNeverJoined;
}

void wait_for_guests(const Meeting& meeting, const Rank& rank, std::string_view call) {
  wait_until([&] { return meeting.absent().empty() || rank.is_aborted(); },
             [&] {
               return Impasse{cause_of_absence(rank), rank.name(),
                              fmt::format("in {} for {}", call, ranks_in_words(meeting.absent()))};
             });
  demand(meeting.absent().empty(), "the communicator was aborted",
         kLibrary.statuses.internal_error);
  scheduler().current().acquire(meeting.clock);
  demand(!meeting.shares_a_gpu, "two ranks have the same GPU", kInvalidUsage);
}

// A job that takes `rank` to the next meeting of its communicator.
Job meeting_job(Rank& rank, const Meeting::Guest& guest, std::function<void()> publish) {
  std::vector<std::shared_ptr<Meeting>>& meetings = rank.communicator->meetings;
  if (rank.meetings == meetings.size()) {
    meetings.emplace_back(std::make_shared<Meeting>())->guests.resize(rank.communicator->size());
  }
  Meeting& meeting = *meetings[rank.meetings++];
  return {&rank, [&meeting, &rank, guest] { come_to(meeting, rank.number, guest); },
          [&meeting, &rank, publish = std::move(publish), call = device::this_thread().call] {
            wait_for_guests(meeting, rank, call);
            publish();
          }};
}

// Why `rank` cannot come to the meeting as one of `size`, or nothing.
std::string obstacle_to(const Meeting& meeting, int rank, int size) {
  if (meeting.absent().empty()) return "an id that has already made a communicator";
  if (std::cmp_not_equal(meeting.guests.size(), size)) {
    return fmt::format("{} as the number of ranks, where an earlier call with that id gave {}",
                       size, meeting.guests.size());
  }
  return meeting.guests[rank] ? fmt::format("rank {}, like an earlier call with that id", rank)
                              : "";
}

bool is_in_use(const device::Graph* graph) {
  return !graph->destroyed() ||
         std::ranges::any_of(device::this_process().executables.all(),
                             [&](const auto& executable) { return executable->runs(*graph); });
}

// NCCL waits until no graph can launch the rank's calls again.
void wait_for_launches(const Rank& rank, std::string_view call) {
  device::wait_for(rank.resources->last_launch.record, device::Ordering::kOrdered);
  wait_until(
      [&] { return rank.is_aborted() || std::ranges::none_of(rank.capturing_graphs, is_in_use); },
      [&] {
        return Impasse{Cause::kCommunicatorHeldByGraph, rank.name(),
                       fmt::format("in {} for the end of a graph that captured its calls", call)};
      },
      true);
}

}  // namespace

uint64_t new_unique_id() {
  library().foundings.push_back(std::make_shared<Meeting>());
  return library().foundings.size();
}

Job join_job(Rank& rank, uint64_t id, int size) {
  if (id == 0 || id > library().foundings.size()) {
    refuse(Cause::kRanksInOtherProcesses, "an ncclUniqueId that this process did not make");
  }
  watch_for_hangs();
  Meeting& meeting = *library().foundings[id - 1];
  const auto begin = [&meeting, &rank, size] {
    if (meeting.guests.empty()) meeting.guests.resize(size);
    const std::string obstacle = obstacle_to(meeting, rank.number, size);
    if (!obstacle.empty()) {
      checks::report_misuse(Cause::kCommunicatorMisused, "is given " + obstacle);
    }
    demand(obstacle.empty(), "the ranks do not fit together", kSystemError);
    come_to(meeting, rank.number, {&rank});
  };
  const auto finish = [&meeting, &rank, size, call = device::this_thread().call] {
    const size_t gpus = device::machine().devices.size();
    if (!meeting.absent().empty() && std::cmp_greater(size, gpus)) {
      refuse(Cause::kRanksInOtherProcesses,
             fmt::format("a communicator with ranks in other processes, which one of {} ranks has "
                         "when --devices is {}",
                         size, gpus));
    }
    wait_for_guests(meeting, rank, call);
    device::wait_until_idle(*rank.device, "sets up NCCL's buffers");
  };
  return {&rank, begin, finish};
}

Job split_job(Rank& parent, Rank* child, int color, int key, std::function<void()> publish) {
  if (child != nullptr && parent.options.shares_with_children) child->resources = parent.resources;
  return meeting_job(parent, {child, color, key}, std::move(publish));
}

Job barrier_job(Rank& rank, std::function<void()> publish) {
  return meeting_job(rank, {}, std::move(publish));
}

Job finalize_job(Rank& rank) {
  return {&rank, [] {},
          [&rank, call = device::this_thread().call] { wait_for_launches(rank, call); }};
}

Job destroy_job(Rank& rank) {
  const auto finish = [&rank, call = device::this_thread().call] {
    Communicator* communicator = rank.communicator;
    if (communicator == nullptr || ++communicator->destroyed_ranks < communicator->size()) return;
    for (const Rank* member : communicator->ranks) {
      if (!member->finalized) wait_for_launches(*member, call);
    }
    device::wait_until_idle(*rank.device, "frees NCCL's buffers");
  };
  return {&rank, [] {}, finish, true};
}

void abort_rank(Rank& rank) {
  rank.resources->aborted = true;
  wake_waiters();
}

}  // namespace heddle::sim::libraries::nccl
