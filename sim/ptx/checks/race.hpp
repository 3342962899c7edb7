// Finds `race` among the threads of one launch, in shared and global memory, exactly to the byte.
//
// Two accesses race if one writes, neither happens before the other (ptx/ordering.hpp), and they
// are not both strong (atomic or volatile) at a scope that holds both threads. Volatile does not
// excuse lanes that pass data to each other through shared memory as if in lockstep. These idioms
// are not reported:
//   - several threads store the same value, and perhaps read it back;
//   - a plain load fetches the first guess for a compare-and-swap, or tests whether an atomic
//     update of the same address is needed;
//   - a thread that has seen an atomic write, such as the last to take a ticket, then treats the
//     location as its own.
//
// A byte remembers its last plain write, and two each of the reads and the strong writes since,
// chosen to be as far apart as possible.
#pragma once

#include <vector>

#include "sim/ptx/checks/shadow.hpp"
#include "sim/ptx/run/lane_access.hpp"

namespace heddle::sim::ptx {

// Each `check` comes before memory changes, and covers `lanes` of the access.
class GlobalRaces {
 public:
  void check(Warp& warp, const LaneAccess& access, Mask lanes);

 private:
  Shadow shadow_;
};

// Between two barriers most shared memory is only read. So reads of parts that nobody has written
// since the last barrier go into a log, which is usually thrown away at the next.
class SharedRaces {
 public:
  void resize(size_t shared_bytes);
  // Everything so far happens before everything to come.
  void forget();

  void check(Warp& warp, const LaneAccess& access, Mask lanes);
  // The access of an asynchronous copy, checked when it began, has lasted until now.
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

  Shadow shadow_;
  bool has_stamps_ = false;
  std::vector<LoggedRead> log_;
  int part_shift_ = 0;  // Shared memory is divided into 64 parts, with one bit each below.
  uint64_t written_parts_ = 0;
  uint64_t logged_parts_ = 0;
};

}  // namespace heddle::sim::ptx
