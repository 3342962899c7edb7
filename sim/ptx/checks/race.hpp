// The detectors of races among the threads of one launch, in global and in shared memory. Each
// feeds an order::WarpHistory, and raises a fault for the first race of each instruction.
//
// Two accesses race if one writes, neither happens before the other (order/launch_order.hpp), and
// they are not "morally strong": both atomic or volatile, each at a scope that holds the other's
// thread. Volatile data races all the same: see volatile_races.hpp.
//
// A write that does happen before an access still races with it if the access is:
//   - a load through the read-only cache;
//   - a load that may find a stale line (cached_lines.hpp), with no fence after the flag;
//   - a bulk copy with no proxy fence before it (proxies.hpp);
//   - a tensor copy's load of its map, with no fences for tensor maps before it.
//
// These idioms are not reported:
//   - several threads store the same value, and perhaps read it back;
//   - a plain load fetches the first guess for a compare-and-swap, or tests what one has
//     written, or whether an atomic update of the same address is needed;
//   - a thread that has seen an atomic write, such as the last to take a ticket, then treats the
//     location as its own;
//   - shared memory is overwritten after a signal from its cluster that releases nothing, if it was
//     only read, or a bulk copy overwrites it.
#pragma once

#include <vector>

#include "sim/order/warp_history.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

// In both detectors, `check` covers `lanes` of the access, and must come before memory changes.
class GlobalRaces {
 public:
  void check(Warp& warp, const LaneAccess& access, Mask lanes);
  // Checks the access of an asynchronous copy again, since it has lasted from its start until now.
  void renew(Warp& warp, const LaneAccess& access, uint32_t site);

 private:
  order::WarpHistory history_;
};

// Between two barriers most shared memory is only read. So reads of parts that nobody has written
// since the last barrier go into a log, which is usually thrown away at the next barrier.
class SharedRaces {
 public:
  void resize(size_t shared_bytes);
  // For a barrier or a new block: everything so far happens before everything to come.
  void forget();

  void check(Warp& warp, const LaneAccess& access, Mask lanes);
  // Checks the access of an asynchronous copy again, since it has lasted from its start until now.
  void renew(Warp& warp, const LaneAccess& access, Mask lanes, uint32_t site);

 private:
  struct LoggedRead {
    LoggedRead(const LaneAccess& access, Warp* warp, uint32_t time, uint32_t site)
        : access(access), warp(warp), time(time), site(site) {}

    LaneAccess access;
    Warp* warp;
    uint32_t time;
    uint32_t site;
  };

  uint64_t parts_of(const LaneAccess& access) const;
  void replay_log();

  order::WarpHistory history_;
  bool has_history_ = false;
  std::vector<LoggedRead> log_;
  // Shared memory is divided into 64 parts of 2^part_shift_ bytes. The masks have a bit for each.
  int part_shift_ = 0;
  uint64_t written_parts_ = 0;
  uint64_t logged_parts_ = 0;
};

}  // namespace heddle::sim::ptx
