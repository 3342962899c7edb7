// Frames and stacks: how threads enter the kernel, call functions and return.
#pragma once

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

void enter_kernel(Warp& warp);
void call(Warp& warp, const Instruction& instruction, Mask lanes);
void return_from_call(Warp& warp, Mask lanes);
// Takes threads that have exited out of every frame that they were in.
void abandon_frames(Warp& warp, Mask lanes);

}  // namespace heddle::sim::ptx
