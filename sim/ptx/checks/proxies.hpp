// Finds a bulk copy that may overtake an ordinary store.
//
// Bulk copies use the asynchronous proxy. A store comes before one only if a fence.proxy.async lies
// between them. The other way round needs no fence, since the end of a copy includes one.
//
// This file has the check for shared memory. In global memory, checks/race.cpp makes it with the
// launch's own history.
#pragma once

#include <vector>

#include "sim/ptx/checks/race_report.hpp"

namespace heddle::sim::ptx {

// For the shared memory of one block, in a kernel that has bulk copies.
class SharedProxies {
 public:
  void forget(size_t shared_bytes);

  void fence(const order::SparseClock& past) { fenced_.join(past); }
  void check(Warp& warp, const LaneAccess& access, Mask lanes);

 private:
  struct Store {
    KernelRace::Side side;  // Its time is 0 if there is none.
    bool was_read = false;  // Then it has reached memory, and no copy into it can come first.
    bool is_copy = false;   // A cp.async made it.
  };

  std::vector<Store> words_;   // The last ordinary store to each.
  order::SparseClock fenced_;  // All that happens before some fence.
};

void fence_proxies(Warp& warp, const Instruction& fence, Mask lanes);
// Tensor maps are read through a third proxy, which needs a release and then an acquire.
void fence_tensor_maps(Warp& warp, const Instruction& fence, Mask lanes);

}  // namespace heddle::sim::ptx
