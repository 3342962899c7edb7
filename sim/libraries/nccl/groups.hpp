// NCCL's groups. Each thread collects calls until its outermost group ends, and then does them
// all. A call outside any group is a group of its own.
//
// For a communicator that does not block, a thread of NCCL's own does them, and the status of each
// rank in the group is ncclInProgress meanwhile.
#pragma once

#include <driver_types.h>

#include <functional>

#include "sim/libraries/nccl/meetings.hpp"

namespace heddle::sim::libraries::nccl {

void start_group();
// True if the calls go on in the background. If one of them has failed, this fails likewise, and
// none is done.
bool end_group();

// Runs `body` in a group, and returns what `end_group` does. If it fails, so does that group.
bool in_group(const std::function<void()>& body);

// These are for such a body.
void add_job(Job job);
void add_transfer(Rank& rank, const Transfer& transfer, cudaStream_t stream);

}  // namespace heddle::sim::libraries::nccl
