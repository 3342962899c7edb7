// `--kernels footprint`: a launch does not execute, and counts as touching all of every block that
// its pointers lead to.
//
// Such accesses are only possible ones. They stay out of the histories, where they would displace
// real ones, and never make a finding by themselves. The launches behind a conflict get a dry run
// (dry_run.hpp), which confirms it, clears it or makes the execution inconclusive. What a launch
// may write becomes unknown, and is kept as undefined bytes, which copies pass over.
#pragma once

#include "sim/device/memory_block.hpp"
#include "sim/device/stream.hpp"
#include "sim/ptx/launch.hpp"

namespace heddle::sim::device {

// In place of running the kernel on `stream`.
void account_for_launch(Stream& stream, const ptx::Kernel& kernel, const ptx::LaunchConfig& config);

// Compares a real access by `agent` with the possible ones that it is not ordered after.
void check_against_footprints(const Agent& agent, const AccessRecord& record,
                              const Allocation& allocation, Range range,
                              const order::ByteMask* mask);

}  // namespace heddle::sim::device
