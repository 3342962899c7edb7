// Finds an access to the shared memory of another block that may not have started, or may have
// exited.
//
// Both are judged by order and not by timing. The thread must know of something that the other
// block has executed, and that block must know of the access before its last thread ends.
#pragma once

#include <map>
#include <tuple>

#include "sim/ptx/checks/race_report.hpp"

namespace heddle::sim::ptx {

// For the blocks of one cluster.
class BlockLifetimes {
 public:
  void forget() { visits_.clear(); }

  // For an access with a `remote` block.
  void check(Warp& warp, const LaneAccess& access);
  // The block's last thread has ended.
  void end(ThreadBlock& block);

 private:
  // The latest access of each thread, by the rank of the memory's block, and the thread's block and
  // number.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, SharedUse> visits_;
};

// For a block whose last thread has ended: finds a bulk copy that still uses its shared memory.
void check_copies_at_exit(ThreadBlock& block);

}  // namespace heddle::sim::ptx
