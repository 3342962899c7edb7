// Follows each wgmma from its start to its wait, and finds `race` with whatever writes its operands
// in shared memory too early.
//
// Each warp computes its 16 rows at once. But the product is one operation of all four warps: a
// wait ends only when all have begun theirs, and then it has ended for all. So a write must be
// ordered after some thread's wait, and not after each. Pipelines count on that when one thread of
// a warpgroup hands a buffer back.
//
// The four warps also meet at each wgmma.fence. That orders no memory by the rules of PTX. But
// CuTe's tutorial has no other barrier between the wait for a cp.async and the wgmma that reads its
// bytes, which is right on the GPU, so that is not reported if GPUs' habits count.
//
// Products are numbered from 1 in each warpgroup.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "sim/order/launch_clock.hpp"
#include "sim/ptx/checks/wgmma_registers.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

struct ThreadBlock;

inline constexpr uint32_t kWarpgroupWarps = 4;

// The products of one thread block.
class Warpgroups {
 public:
  static Warpgroups& of(ThreadBlock& block);

  // The warp's next product reads the 16 bytes at each of `addresses`.
  void note_operands(const Warp& warp, std::span<const uint32_t, kLanes> addresses);
  void begin(Warp& warp, const Instruction& product, Mask lanes);
  void commit(const Warp& warp);
  void fence(Warp& warp);
  // Both return false if other warps must run first. A wait ends all committed groups but the
  // `newest`.
  bool try_pass_fence(Warp& warp, const Instruction& fence);
  bool try_wait(Warp& warp, const Instruction& wait, uint32_t newest);

  WgmmaRegisters& registers_of(const Warp& warp);

  void check_write(Warp& warp, const ThreadBlock& owner, const LaneAccess& access, Mask lanes);
  // Whether `lane` is ordered after the end of a product that was begun after `read`.
  bool has_ended_since(Warp& warp, uint32_t lane, const ThreadBlock& owner, order::Moment read);
  // Whether `moment` is of the warp's warpgroup, and before the fence that the warp last passed.
  bool is_before_fence(const Warp& warp, order::Moment moment) const;

 private:
  static constexpr uint32_t kMostWarps = order::kMaxBlockThreads / kLanes;
  static constexpr uint32_t kMostGroups = kMostWarps / kWarpgroupWarps;

  struct Start {
    uint32_t time = 0;
    const SourceLine* source = nullptr;
  };
  struct Wait {
    uint32_t products = 0;  // How many have ended.
    uint32_t time = 0;
  };
  struct WarpProducts {
    uint32_t ended() const { return waits.empty() ? 0 : waits.back().products; }

    std::vector<uint32_t> fence_times;
    std::vector<Start> starts;
    std::deque<uint32_t> groups;  // The last product of each that is committed and has not ended.
    std::vector<Wait> waits;
    WgmmaRegisters registers;
  };

  template <class HasArrived>
  bool have_all_arrived(Warp& warp, const Instruction& wait, HasArrived has_arrived) const;
  bool follows_end(Warp& warp, uint32_t lane, const ThreadBlock& owner, uint32_t group,
                   uint32_t product);
  void report_write(Warp& warp, const ThreadBlock& owner, const LaneAccess& access, uint32_t lane,
                    uint32_t group, uint32_t product) const;

  std::vector<WarpProducts> warps_;
  // By warpgroup, and then for each 16 bytes of shared memory: the last product that read them.
  std::vector<std::vector<uint32_t>> readers_;
  // By order::thread_key and warpgroup: a product whose end that thread is known to follow.
  std::map<uint64_t, std::array<uint32_t, kMostGroups>> followed_;
};

// Before `lanes` of `warp` write the shared memory of `owner`, which has used a wgmma.
void check_operands_in_flight(Warp& warp, const ThreadBlock& owner, const LaneAccess& access,
                              Mask lanes);

// For two conflicting accesses that the launch's order leaves apart: whether tensor cores order
// them all the same. The later is by `lane`. `owner` has the memory, or is the warp's block if that
// is global.
bool is_ordered_by_tensor_cores(Warp& warp, uint32_t lane, const MemoryUse& later,
                                const ThreadBlock& owner, order::Moment moment,
                                const MemoryUse& earlier);

}  // namespace heddle::sim::ptx
