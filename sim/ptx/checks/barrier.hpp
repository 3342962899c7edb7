// Finds `barrier-divergence`: threads that disagree about a barrier or a warp-level instruction.
//
// Threads that have returned from the kernel hold nobody up, on a GPU or here, so an early return
// before __syncthreads is no finding. It is one if they went past the barrier, to code that the
// others reach only after it.
#pragma once

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

// `lane` arrives at `barrier` through another instruction than the first thread did.
void check_same_barrier(Warp& warp, const Instruction& instruction, uint32_t lane,
                        const Barrier& barrier);

// Adds where threads ended to `exits`, for the next two checks. Needed only in a kernel that has
// barriers or can reach other blocks.
void note_exit(std::vector<ThreadExit>& exits, Warp& warp, const Instruction& exit, Mask lanes);
// A barrier of the whole block is complete, and some of its threads have exited.
void check_exits(ThreadBlock& block);
// The same for the cluster's barrier, which `warp` has completed.
void note_cluster_arrival(Warp& warp, const Instruction& arrival, Mask lanes);
void check_cluster_exits(Warp& warp);
// `lanes` arrive a second time, or wait without having arrived.
void report_cluster_barrier_misuse(Warp& warp, const Instruction& instruction, Mask lanes);

// Returns those of `lanes` that are not in the member mask that they gave.
Mask check_membership(Warp& warp, const Instruction& instruction, Mask lanes);

// Every thread of the block that has not exited is waiting.
void report_stuck_block(ThreadBlock& block);
// Likewise, and some of them for other blocks.
void report_stuck_cluster(Cluster& cluster);

}  // namespace heddle::sim::ptx
