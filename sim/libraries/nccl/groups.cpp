#include "sim/libraries/nccl/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"
#include "sim/libraries/nccl/launch.hpp"
#include "sim/libraries/nccl/waits.hpp"

namespace heddle::sim::libraries::nccl {
namespace {

// What a group holds for one rank.
struct Plan {
  Rank* rank = nullptr;
  std::vector<Transfer> transfers;
  std::vector<device::Stream*> streams;
};

struct Group {
  std::vector<Rank*> ranks() const {
    std::vector<Rank*> all;
    for (const Job& job : jobs) all.push_back(job.rank);
    for (const Plan& plan : plans) all.push_back(plan.rank);
    return all;
  }

  int depth = 0;
  std::exception_ptr failure;
  std::vector<Job> jobs;
  std::vector<Plan> plans;
};

// A thread of NCCL's own, with the group that it is to do and the call that ended that group.
struct Helper {
  Agent* thread = nullptr;
  std::optional<Group> group;
  order::VectorClock clock;
  std::string_view call;
  SiteId site = SiteId::kNone;
};

struct Groups {
  std::map<AgentId, Group> by_thread;
  std::list<Helper> helpers;
};

Group& own_group() {
  return state<Groups>().by_thread[scheduler().current().id()];
}

// NCCL makes the rank's device current for a launch, which decides what a default stream means.
device::Stream& stream_for(const Rank& rank, cudaStream_t handle) {
  device::ThreadState& thread = device::this_thread();
  const bool is_default =
      handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread;
  if (!is_default || thread.device == rank.device->ordinal) return device::stream_named(handle);
  device::push_context(device::primary_context(*rank.device));
  device::Stream& stream = device::stream_named(handle);
  device::pop_context();
  return stream;
}

void require_own_messages_paired(const Plan& plan) {
  int unreceived = 0;
  for (const Transfer& transfer : plan.transfers) {
    if (transfer.is_collective() || transfer.root != transfer.rank) continue;
    unreceived += transfer.pattern == kSend ? 1 : -1;
  }
  demand(unreceived == 0, "a rank's sends to itself and its receives are not paired in one group",
         kInvalidUsage);
}

// A call that waits on the host until the others on its route have been made.
struct Connection {
  std::vector<int> absent() const {
    std::vector<int> ranks = Route::of(*transfer).members(transfer->ranks);
    std::erase_if(ranks, [&](int member) {
      return rank->communicator->ranks[member]->issued[Route::of(*transfer)] > number;
    });
    return ranks;
  }

  const Rank* rank;
  const Transfer* transfer;
  uint64_t number;
};

// NCCL connects ranks at their first call on each route, and says that any later call may wait too.
void connect(const std::vector<Plan>& plans) {
  std::vector<Connection> connections;
  for (const Plan& plan : plans) {
    for (const Transfer& transfer : plan.transfers) {
      connections.push_back({plan.rank, &transfer, plan.rank->issued[Route::of(transfer)]++});
    }
  }
  if (connections.empty()) return;
  wake_waiters();
  for (const Connection& connection : connections) {
    if (connection.absent().empty() || !device::optional_wait(connection.number == 0)) continue;
    wait_until([&] { return connection.absent().empty() || connection.rank->is_aborted(); },
               [&] {
                 return Impasse{.who = connection.rank->name(),
                                .what = fmt::format("on the host, in {}, to connect to {}",
                                                    connection.transfer->description(),
                                                    ranks_in_words(connection.absent()))};
               });
  }
}

// The launches of one communicator go together, in the order of its first call in the group.
void sort_by_communicator(std::vector<Plan>& plans) {
  for (auto next = plans.begin(); next != plans.end();) {
    const Communicator* communicator = next->rank->communicator;
    const bool captures = next->streams[0]->capture != nullptr;
    const auto end = std::stable_partition(next, plans.end(), [&](const Plan& plan) {
      return plan.rank->communicator == communicator;
    });
    for (; next != end; ++next) {
      demand((next->streams[0]->capture != nullptr) == captures,
             "only some ranks of the group are being captured", kInvalidUsage);
    }
  }
}

void run(Group& group) {
  sort_by_communicator(group.plans);
  std::ranges::for_each(group.plans, require_own_messages_paired);
  for (const Job& job : group.jobs) job.begin();
  for (const Job& job : group.jobs) job.finish();
  connect(group.plans);
  for (Plan& plan : group.plans) {
    for (device::Stream* stream : plan.streams) {
      device::stream_named(stream->handle<cudaStream_t>());  // It may have been destroyed since.
    }
    launch(*plan.rank, std::move(plan.transfers), plan.streams);
  }
}

void serve(Helper& helper) {
  while (true) {
    while (!helper.group) host::idle();
    Agent& thread = scheduler().current();
    scheduler().point({helper.call, device::kDriverObject}, helper.site);
    thread.acquire(helper.clock);
    const int status = library_call<int>(kLibrary, helper.call, CallType::kPassive, [&] {
      device::this_thread().site = helper.site;
      run(*helper.group);
    });
    for (Rank* rank : helper.group->ranks()) {
      rank->status = status;
      thread.release(rank->status_clock);
    }
    helper.group.reset();
    scheduler().progress();
  }
}

void run_in_background(Group group) {
  for (Rank* rank : group.ranks()) rank->status = kInProgress;
  std::list<Helper>& helpers = state<Groups>().helpers;
  const auto idle = std::ranges::find_if(helpers, [](const Helper& one) { return !one.group; });
  Helper& helper = idle != helpers.end() ? *idle : helpers.emplace_back();
  helper.group = std::move(group);
  helper.call = device::this_thread().call;
  helper.site = device::this_thread().site;
  scheduler().current().release(helper.clock);
  if (helper.thread == nullptr) {
    helper.thread = &host::start_service_thread(fmt::format("NCCL's thread {}", helpers.size()),
                                                [&helper] { serve(helper); });
  }
  scheduler().wake(*helper.thread);
  scheduler().progress();
}

// The last call decides, but a group that ends a rank always blocks.
bool blocks(const Group& group) {
  const std::vector<Rank*> ranks = group.ranks();
  return ranks.empty() || ranks.back()->options.blocks ||
         std::ranges::any_of(group.jobs, &Job::ends_rank);
}

}  // namespace

void start_group() {
  ++own_group().depth;
}

bool end_group() {
  demand(own_group().depth > 0, "the thread is in no group", kInvalidUsage);
  if (--own_group().depth > 0) return false;
  Group group = std::exchange(own_group(), {});
  if (group.failure) std::rethrow_exception(group.failure);
  for (const Plan& plan : group.plans) check_grouped_buffers(plan.transfers);
  if (blocks(group)) {
    run(group);
    return false;
  }
  run_in_background(std::move(group));
  return true;
}

bool in_group(const std::function<void()>& body) {
  start_group();
  try {
    body();
  } catch (...) {
    own_group().failure = std::current_exception();
    if (own_group().depth > 1) {
      --own_group().depth;
      throw;
    }
  }
  return end_group();
}

void add_job(Job job) {
  const std::vector<Rank*> ranks = own_group().ranks();
  demand(job.ends_rank || ranks.empty() || ranks.back()->options.blocks == job.rank->options.blocks,
         "communicators that block are grouped with ones that do not");
  own_group().jobs.push_back(std::move(job));
}

void add_transfer(Rank& rank, const Transfer& transfer, cudaStream_t stream) {
  check_own_buffers(transfer);
  if (transfer.ranks == 1 && transfer.is_collective()) {
    return launch_alone(transfer, device::stream_named(stream));
  }
  device::Stream& named = stream_for(rank, stream);
  std::vector<Plan>& plans = own_group().plans;
  const auto known = std::ranges::find(plans, &rank, &Plan::rank);
  Plan& plan = known != plans.end() ? *known : plans.emplace_back(Plan{&rank, {}, {&named}});
  demand(named.capture == plan.streams[0]->capture,
         "a rank's streams in one group are not all in the same capture", kInvalidUsage);
  if (std::ranges::find(plan.streams, &named) == plan.streams.end()) plan.streams.push_back(&named);
  plan.transfers.push_back(transfer);
}

}  // namespace heddle::sim::libraries::nccl
