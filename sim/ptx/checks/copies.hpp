// Finds `race` between an asynchronous copy and whatever touches its shared memory too early.
//
// The executor moves the bytes at once, with ordinary loads and stores. Here the copy stays in
// flight until its thread waits for its group, or any thread tests an mbarrier that tracks it.
// Until then nobody, not even that thread, may change its shared memory or read what it writes.
// The copies that bring bytes to an mbarrier are in tracked_copies.hpp instead.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sim/ptx/checks/race_report.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

// The causes differ in the wait that would have ended the copy.
Cause cause_of_early_use(CopyKind kind, bool has_barrier);

// The copies of one thread block.
class CopiesInFlight {
 public:
  void forget();

  // Whether `check` has anything to do for this access.
  bool concern(const LaneAccess& access) const {
    return count_ != 0 || access.instruction->memory.copy != CopyKind::kNone;
  }
  // Before `lanes` of an access reach shared memory. If they are a copy, it is then in flight.
  void check(Warp& warp, const LaneAccess& access, Mask lanes);

  void commit(const Warp& warp, Mask lanes, CopyKind kind);
  // Ends the copies of all committed groups but the `newest`.
  void wait(Warp& warp, Mask lanes, CopyKind kind, uint32_t newest);

  // A barrier is its offset in shared memory. It tracks the small copies that `lanes` have begun.
  void track(const Warp& warp, Mask lanes, uint32_t barrier);
  // Ends the copies that the barrier tracks.
  void test(uint32_t barrier);

  // A copy to global memory that still reads the block's shared memory.
  std::optional<SharedUse> source_in_flight(const ThreadBlock& block) const;

 private:
  using LaneCounts = std::array<uint32_t, kLanes>;

  struct Tracker {
    uint32_t barrier = 0;
    Mask lanes = 0;
  };
  struct Copy {
    CopyKind kind() const { return access.instruction->memory.copy; }

    LaneAccess access;
    uint32_t site = 0;
    Mask in_flight = 0;
    LaneCounts group{};  // How many groups each lane had committed before.
    std::vector<Tracker> trackers;
  };
  struct WarpCopies {
    LaneCounts& committed(CopyKind kind) { return groups[kind == CopyKind::kSmall ? 0 : 1]; }

    std::vector<Copy> copies;
    std::array<LaneCounts, 2> groups{};  // How many are committed: small copies, then bulk.
  };
  // How many copies in flight use a byte.
  struct Users {
    int32_t readers = 0;
    int32_t writers = 0;
  };

  WarpCopies& of(const Warp& warp);
  void count_users(const LaneAccess& access, Mask lanes, int32_t change);
  void finish(Copy& copy, Mask lanes);
  void drop_finished(WarpCopies& own);
  void check_lane(Warp& warp, const LaneAccess& access, uint32_t lane) const;
  void report(Warp& warp, const LaneAccess& access, uint32_t lane, Address byte) const;

  size_t count_ = 0;  // Of the copies in flight, over all warps.
  // Both are empty until the block uses a copy.
  std::vector<WarpCopies> warps_;
  std::vector<Users> bytes_;
};

}  // namespace heddle::sim::ptx
