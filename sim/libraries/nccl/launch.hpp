// The work that one rank's calls become on a stream: what NCCL launches as one kernel.
//
// Calls are matched in the order in which streams reach them, so a graph may repeat them. Each
// waits until all its members have arrived, since NCCL promises no buffering. But it is ordered
// only after the ranks whose data it gets: a broadcast's root, or a sender, learns nothing.
#pragma once

#include <vector>

#include "sim/device/stream.hpp"
#include "sim/libraries/nccl/communicator.hpp"

namespace heddle::sim::libraries::nccl {

// Enqueues or captures `transfers` as one piece of work, which all of `streams` wait for and which
// waits for them all. It also follows the rank's earlier launches.
void launch(Rank& rank, std::vector<Transfer> transfers,
            const std::vector<device::Stream*>& streams);

// A collective of a communicator with one rank, which NCCL runs as a plain copy on the stream.
void launch_alone(const Transfer& transfer, device::Stream& stream);

}  // namespace heddle::sim::libraries::nccl
