// Where threads wait for each other: at a block's barriers, and at the rendezvous that begins each
// warp-level instruction with a member mask. Neither waits for a thread that has exited.
// decode/operation.hpp gives the operands of both.
#pragma once

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

void arrive_at_barrier(Warp& warp, const Instruction& instruction, Mask lanes);
void arrive_at_rendezvous(Warp& warp, const Instruction& instruction, Mask lanes);
void exit_threads(Warp& warp, const Instruction& instruction, Mask lanes);

}  // namespace heddle::sim::ptx
