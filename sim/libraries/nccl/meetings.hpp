// The calls in which the threads of all ranks wait for each other, to make communicators or
// windows, and the calls that end a communicator.
//
// Each is a `Job` of the thread's group (groups.hpp). A group begins all its jobs before it waits
// for any, which is why one thread can make several ranks only in a group.
#pragma once

#include <functional>

#include "sim/libraries/nccl/communicator.hpp"

namespace heddle::sim::libraries::nccl {

struct Job {
  Rank* rank = nullptr;  // The one whose status tells how the job goes.
  std::function<void()> begin;
  std::function<void()> finish;  // It may block, and may fail the call.
  bool ends_rank = false;
};

// The number, from 1, that stands behind a new ncclUniqueId.
uint64_t new_unique_id();

// Makes `rank`, whose number and device are set, one of the `size` ranks with that id.
Job join_job(Rank& rank, uint64_t id, int size);
// Makes `child`, which is null for a rank that joins no new communicator. `publish` then runs.
Job split_job(Rank& parent, Rank* child, int color, int key, std::function<void()> publish);
// Only meets the other ranks, as the registration of a window does.
Job barrier_job(Rank& rank, std::function<void()> publish);

// Waits for the rank's launches.
Job finalize_job(Rank& rank);
// The last rank to be destroyed waits for the launches of all. The others do not wait.
Job destroy_job(Rank& rank);
// Lets the rank's launches and calls end without the ranks that they wait for.
void abort_rank(Rank& rank);

}  // namespace heddle::sim::libraries::nccl
