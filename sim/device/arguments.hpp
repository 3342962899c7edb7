// Checks that a call makes on the memory it is given, before it enqueues anything.
#pragma once

#include "sim/device/box.hpp"
#include "sim/device/memory_block.hpp"

namespace heddle::sim::device {

// The allocation that holds all of `box`, or null in ordinary host memory. Reports and fails the
// call if it is freed, overrun or absurd in size.
Allocation* memory_argument(const Box& box, Access access);

}  // namespace heddle::sim::device
