// Where threads wait for each other: at a block's barriers, and at the rendezvous that begins each
// warp-level instruction with a member mask. Neither waits for a thread that has exited.
//
// A barrier's inputs are its number, how many threads it waits for (0: all) and a predicate to
// reduce. A rendezvous has the value that it exchanges first and the member mask last.
#pragma once

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

enum class BarrierKind : uint8_t { kCount, kAll, kAny, kWait, kArrive };

void arrive_at_barrier(Warp& warp, const Instruction& instruction, Mask lanes);
void arrive_at_rendezvous(Warp& warp, const Instruction& instruction, Mask lanes);
void exit_threads(Warp& warp, const Instruction& instruction, Mask lanes);

}  // namespace heddle::sim::ptx
