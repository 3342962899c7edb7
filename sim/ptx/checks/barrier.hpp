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

// Remembers where threads ended, for `check_exits`.
// Needed only in a kernel that has barriers.
void note_exit(Warp& warp, const Instruction& exit, Mask lanes);
// A barrier of the whole block is complete, and some of its threads have exited.
void check_exits(ThreadBlock& block);

// Returns those of `lanes` that are not in the member mask that they gave.
Mask check_membership(Warp& warp, const Instruction& instruction, Mask lanes);

// Every thread of the block that has not exited is waiting.
void report_stuck_block(ThreadBlock& block);

}  // namespace heddle::sim::ptx
