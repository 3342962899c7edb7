#include "sim/ptx/checks/race.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "sim/base/units.hpp"
#include "sim/ptx/checks/tracked_copies.hpp"
#include "sim/ptx/checks/warpgroups.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

using order::Distance;
using order::ThreadAccess;

constexpr size_t kLongestLog = 4096;
constexpr uint64_t kMaxHistoryBytes = uint64_t{4} << 30;

static_assert(Sites::kNumberBits <= order::WarpShadow::kSiteBits);

// A compare-and-swap of a whole word stands in for an atomic on a part of it, and leaves the other
// parts as it found them.
bool emulates_narrow_atomic(const Instruction& wide, const Instruction& neighbour) {
  return (wide.memory.swaps || wide.memory.peeks) && wide.access_bytes() == 4 &&
         neighbour.access_bytes() < 4;
}

// One instruction's access, as an order::WarpInstruction: it answers the history's questions by
// PTX's rules, and names the cause of the races that the history finds.
class CheckedAccess {
 public:
  CheckedAccess(Warp& warp, const LaneAccess& access, Mask lanes, uint32_t time, uint32_t site,
                bool is_renewal)
      : warp_(warp),
        access_(access),
        use_(access.instruction->memory),
        lanes_(lanes),
        time_(time),
        site_(site),
        kind_(use_.access()),
        is_renewal_(is_renewal) {
    // The first and the last stand for all the lanes that read one place.
    if (!use_.writes && access.lowest == access.highest) {
      lanes_ = (lanes & -lanes) | std::bit_floor(lanes);
    }
  }

  order::WarpView warp() const { return view_of(warp_); }
  Access access() const { return kind_; }
  uint32_t bytes_per_lane() const { return access_.bytes; }

  template <typename Visit>
  void for_each_run(Visit visit) const {
    access_.for_each_run(
        lanes_, [&](uint32_t lane, uint32_t count) { visit(lane, count, access_.address(lane)); });
  }

  Access access_at(uint32_t site) const { return instruction_at(site).memory.access(); }

  bool observes() const {
    return use_.strong && use_.reads && !use_.discards && (!use_.is_volatile() || use_.decides);
  }
  bool only_stores() const { return !use_.reads; }

  bool excuses(const ThreadAccess& earlier) const {
    const MemoryUse& other = instruction_at(earlier.site).memory;
    return (other.swaps && use_.decides) || (use_.swaps && other.decides) || other.peeks ||
           use_.peeks;
  }

  bool defeats_atomicity(const ThreadAccess& earlier, bool agrees) const {
    if (lacks_scope(earlier)) return true;
    if (agrees || !warp_.grid.code.model.has_volatile) return false;
    const MemoryUse& other = instruction_at(earlier.site).memory;
    // The host may be polling its own memory.
    return is_volatile_conflict(other, use_) && !(other.writes && use_.writes && is_on_host());
  }

  bool is_wary() const {
    if (access_.space == Space::kShared || is_renewal_) return false;
    return use_.is_bulk() || use_.cache >= Cache::kReadOnly ||
           (use_.cache == Cache::kOwn && warp_.grid.follows_caches);
  }

  bool may_miss(const ThreadAccess& write, uint32_t lane, Address byte) const {
    if (use_.is_bulk()) {
      return !instruction_at(write.site).memory.is_bulk() &&
             !covers(warp_.grid.proxy_fenced, write.moment);
    }
    if (use_.cache == Cache::kReadOnly) return true;
    if (use_.cache == Cache::kTensorMap) {
      return !covers(warp_.grid.maps_released, write.moment) ||
             !covers(warp_.block.maps_acquired, write.moment);
    }
    return write.moment.block != warp_.block.order.block && !use_.peeks &&
           !warp().has_acquired(write.moment, lane) && warp_.grid.cached_lines.may_be_stale(byte);
  }

  bool stores_the_same(const ThreadAccess& earlier, uint32_t lane, uint32_t first,
                       uint32_t count) const {
    if (is_renewal_) return true;
    const uint32_t rival = earlier.moment.thread % kLanes;
    // What the lanes of this very instruction store has not reached memory yet.
    const bool is_simultaneous = earlier.site == site_ && earlier.moment.time == time_ &&
                                 is_of_this_warp(earlier) && rival < lane &&
                                 (access_.lanes & lane_bit(rival)) != 0 &&
                                 access_.offsets[rival] == access_.offsets[lane];
    for (uint32_t index = first; index < first + count; ++index) {
      const std::byte present = is_simultaneous
                                    ? stored_byte(warp_, *access_.instruction, rival, index)
                                    : access_.data[size_t{access_.offsets[lane]} + index];
      if (present != stored_byte(warp_, *access_.instruction, lane, index)) return false;
    }
    return true;
  }

  void on_race(uint32_t lane, const order::Race<ThreadAccess>& race) const {
    if (!writes(race.earlier.access) &&
        instruction_at(race.earlier.site).memory.copy == CopyKind::kNone &&
        warp().has_loaded(race.earlier.moment, lane)) {
      return;
    }
    const Instruction& other = instruction_at(race.earlier.site);
    const ThreadBlock& owner = block_under(warp_, access_);
    if (is_ordered_by_tensor_cores(warp_, lane, use_, owner, race.earlier.moment, other.memory))
      return;
    if (emulates_narrow_atomic(other, *access_.instruction) ||
        emulates_narrow_atomic(*access_.instruction, other)) {
      return;
    }
    if (needs_only_execution(race.earlier) && warp().has_executed(race.earlier.moment, lane)) {
      return;
    }
    KernelRace found{cause_of(race.earlier, lane),
                     {race.earlier.moment, race.earlier.site},
                     {now(lane), site_},
                     access_.space,
                     race.bytes.begin,
                     warp().happens_before(race.earlier.moment, lane)};
    if (access_.space == Space::kShared && race.earlier.moment.block != warp_.block.order.block) {
      found.owner = owner.rank;
    }
    if (found.cause != Cause::kKernelVolatileRace) return raise_race(warp_, found);
    warp_.grid.volatile_races.suspect(warp_.grid, found);
  }

 private:
  // Whether a signal that releases nothing is enough after `earlier`, as in CUTLASS's pipelines.
  bool needs_only_execution(const ThreadAccess& earlier) const {
    if (access_.space != Space::kShared) return false;
    const MemoryUse& other = instruction_at(earlier.site).memory;
    if (other.is_mbarrier && !other.strong) {
      return covers(block_under(warp_, access_).mbarriers_fenced, earlier.moment);
    }
    // Whether such a copy has ended is for checks/tracked_copies.hpp.
    if (other.is_mbarrier || is_tracked(other.copy)) return true;
    return warp_.grid.trusts_gpus && (!other.writes || (use_.writes && use_.is_bulk()));
  }

  Cause cause_of(const ThreadAccess& earlier, uint32_t lane) const {
    if (warp().happens_before(earlier.moment, lane)) {
      if (use_.is_bulk()) return Cause::kKernelProxyRace;
      if (use_.cache == Cache::kTensorMap) return Cause::kTensorMapProxyRace;
      return use_.cache == Cache::kReadOnly ? Cause::kKernelReadOnlyLoad
                                            : Cause::kKernelMissingAcquire;
    }
    const MemoryUse& other = instruction_at(earlier.site).memory;
    if (other.strong && use_.strong) {
      if (!lacks_scope(earlier)) return Cause::kKernelVolatileRace;
      return is_in_cluster(earlier) ? Cause::kClusterScopeRace : Cause::kKernelScopeRace;
    }
    if (warp().lacks_only_fence(earlier.moment, lane)) return Cause::kKernelMissingAcquire;
    if (warp().has_executed(earlier.moment, lane)) return Cause::kClusterScopeRace;
    // Of the other copies, the history has only the start.
    const bool needs_wait = other.copy == CopyKind::kBulkToGlobal ||
                            (other.copy == CopyKind::kSmall && access_.space == Space::kShared);
    return needs_wait ? Cause::kKernelUnpublishedCopy : Cause::kKernelRace;
  }

  bool is_in_cluster(const ThreadAccess& earlier) const {
    const order::ClusterOrder* cluster = warp_.block.order.cluster;
    return cluster != nullptr && cluster->holds(earlier.moment.block);
  }

  // An mbarrier counts arrivals at any scope.
  bool lacks_scope(const ThreadAccess& earlier) const {
    if (earlier.moment.block == warp_.block.order.block) return false;
    const Scope needed = is_in_cluster(earlier) ? Scope::kCluster : Scope::kDevice;
    const auto is_narrow = [&](const MemoryUse& use) {
      return use.strong && !use.is_mbarrier && use.scope < needed;
    };
    return is_narrow(use_) || is_narrow(instruction_at(earlier.site).memory);
  }

  bool is_on_host() const {
    if (access_.space != Space::kGlobal) return false;
    const Window* window = warp_.grid.global.recall(access_.range(first_lane(lanes_)), true);
    return window != nullptr && window->is_on_host;
  }

  order::Moment now(uint32_t lane) const {
    return {warp_.block.order.block, warp_.thread(lane), time_};
  }

  bool is_of_this_warp(const ThreadAccess& earlier) const {
    return distance_between(earlier.moment, now(0)) <= Distance::kSameWarp;
  }

  const Instruction& instruction_at(uint32_t site) const {
    return *warp_.grid.sites[site].instruction;
  }

  Warp& warp_;
  const LaneAccess& access_;
  const MemoryUse& use_;
  Mask lanes_;
  uint32_t time_;
  uint32_t site_;
  Access kind_;
  bool is_renewal_;  // The bytes are in memory already, and no longer in registers.
};

void add_access(order::WarpHistory& history, Warp& warp, const LaneAccess& access, Mask lanes,
                uint32_t time, uint32_t site, bool is_renewal = false) {
  history.add(CheckedAccess(warp, access, lanes, time, site, is_renewal), time, site);
}

[[gnu::cold, gnu::noinline]] void report_full_history(Warp& warp, const Instruction& instruction,
                                                      Mask lanes) {
  warp.grid.raise(warp, instruction,
                  {Cause::kKernelHistoryFull,
                   fmt::format("Looking for races in this launch takes more than {}.",
                               format_size(kMaxHistoryBytes)),
                   {{warp.origin(instruction, first_lane(lanes)), "got this far"}}});
}

}  // namespace

[[gnu::flatten]] void GlobalRaces::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  add_access(history_, warp, access, lanes, warp.block.order.time, warp.site(*access.instruction));
  if (history_.bytes_used() > kMaxHistoryBytes) {
    report_full_history(warp, *access.instruction, lanes);
  }
}

void GlobalRaces::renew(Warp& warp, const LaneAccess& access, uint32_t site) {
  add_access(history_, warp, access, access.lanes, warp.block.order.time, site, true);
}

void SharedRaces::resize(size_t shared_bytes) {
  part_shift_ = std::bit_width(shared_bytes / 64);
}

void SharedRaces::forget() {
  if (std::exchange(has_history_, false)) history_.clear();
  log_.clear();
  written_parts_ = logged_parts_ = 0;
}

void SharedRaces::replay_log() {
  for (const LoggedRead& read : log_) {
    add_access(history_, *read.warp, read.access, read.access.lanes, read.time, read.site);
  }
  has_history_ = true;
  log_.clear();
  logged_parts_ = 0;
}

uint64_t SharedRaces::parts_of(const LaneAccess& access) const {
  const Range hull = access.hull();
  return (uint64_t{2} << ((hull.end - 1) >> part_shift_)) -
         (uint64_t{1} << (hull.begin >> part_shift_));
}

void SharedRaces::renew(Warp& warp, const LaneAccess& access, Mask lanes, uint32_t site) {
  if (access.instruction->memory.writes) written_parts_ |= parts_of(access);
  has_history_ = true;
  add_access(history_, warp, access, lanes, warp.block.order.time, site, true);
}

void SharedRaces::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  const uint64_t parts = parts_of(access);
  const MemoryUse& use = access.instruction->memory;
  if (!use.writes && !use.strong && (parts & written_parts_) == 0 && !warp.grid.is_distributed) {
    log_.emplace_back(access, &warp, warp.block.order.time, warp.site(*access.instruction));
    logged_parts_ |= parts;
    if (log_.size() == kLongestLog) replay_log();
    return;
  }
  if (use.writes) {
    if ((parts & logged_parts_) != 0) replay_log();
    written_parts_ |= parts;
  }
  has_history_ = true;
  add_access(history_, warp, access, lanes, warp.block.order.time, warp.site(*access.instruction));
}

}  // namespace heddle::sim::ptx
