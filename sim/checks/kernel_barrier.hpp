// Finds `barrier-divergence`: threads that disagree about a barrier or a warp-level instruction.
//
// Threads that have returned from the kernel hold nobody up, on a GPU or here, so an early return
// before __syncthreads is no finding.
#pragma once

#include "sim/ptx/machine.hpp"

namespace heddle::sim::ptx {

// `lane` arrives at `barrier` through another instruction than the first thread did.
void check_same_barrier(Warp& warp, const Instruction& instruction, uint32_t lane,
                        const Barrier& barrier);

// Returns those of `lanes` that are not in the member mask that they gave.
Mask check_membership(Warp& warp, const Instruction& instruction, Mask lanes);

// Every thread of the block that has not exited is waiting.
void report_stuck_block(Block& block);

}  // namespace heddle::sim::ptx
