#include "sim/ptx/checks/race.hpp"

#include <fmt/core.h>

#include <bit>
#include <string_view>
#include <utility>

#include "sim/base/assert.hpp"
#include "sim/base/units.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

using order::Distance;
using order::ThreadAccess;

constexpr size_t kLongestLog = 4096;
constexpr uint64_t kMaxHistoryBytes = uint64_t{4} << 30;

static_assert(Sites::kNumberBits <= order::WarpShadow::kSiteBits);

// Why two accesses race, with the words that end the finding's first sentence.
struct RaceReason {
  Cause cause;
  std::string_view words;
};

RaceReason reason_for_race(Distance distance, const MemoryUse& first, const MemoryUse& second) {
  if (first.strong && second.strong && distance == Distance::kOtherBlock) {
    return {Cause::kKernelScopeRace,
            "threads of different blocks use an atomic operation whose scope is one block"};
  }
  if (first.copy == CopyKind::kSmall || first.copy == CopyKind::kBulkToGlobal) {
    return {Cause::kKernelUnpublishedCopy,
            "an asynchronous copy lasts until its thread has waited for it, and there is no "
            "barrier between that wait and the other thread's access"};
  }
  if (distance == Distance::kSameWarp) {
    return {Cause::kKernelRace,
            "there is no __syncwarp() or __syncthreads() between them. The lanes of a warp do not "
            "run in lockstep"};
  }
  if (distance == Distance::kSameBlock) {
    return {Cause::kKernelRace, "there is no __syncthreads() between them"};
  }
  return {Cause::kKernelRace,
          "nothing orders their blocks. Make both accesses atomic, or publish the first with "
          "__threadfence() and an atomic flag, or split the kernel in two"};
}

// The reduction that passes sums between the lanes of a warp with nothing but `volatile`.
bool trusts_lockstep(const MemoryUse& load, const MemoryUse& store) {
  return load.is_operand && store.legacy && !store.reads;
}

// One instruction's access, as an order::WarpInstruction: it answers the history's questions by
// PTX's rules, and words the races that the history finds.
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

  order::WarpView warp() const { return {warp_.block.order, warp_.order, warp_.index}; }
  Access access() const { return kind_; }
  uint32_t bytes_per_lane() const { return access_.bytes; }

  template <typename Visit>
  void for_each_run(Visit visit) const {
    access_.for_each_run(
        lanes_, [&](uint32_t lane, uint32_t count) { visit(lane, count, access_.address(lane)); });
  }

  Access access_at(uint32_t site) const { return instruction_at(site).memory.access(); }

  bool observes() const { return use_.strong && use_.reads && !use_.discards && !use_.is_operand; }

  bool excuses(const ThreadAccess& earlier) const {
    const MemoryUse& other = instruction_at(earlier.site).memory;
    return other.swaps || use_.swaps || other.peeks || use_.peeks;
  }

  bool defeats_atomicity(const ThreadAccess& earlier) const {
    const MemoryUse& other = instruction_at(earlier.site).memory;
    if (access_.space == Space::kShared) {
      return is_of_this_warp(earlier) &&
             (trusts_lockstep(use_, other) || trusts_lockstep(other, use_));
    }
    return earlier.moment.block != warp_.block.order.block &&
           (other.scope == Scope::kBlock || use_.scope == Scope::kBlock);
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
    const Instruction& instruction = *access_.instruction;
    if (warp_.grid.reported.contains({&instruction, Kind::kRace})) return;
    const order::Moment then = race.earlier.moment;
    const Distance distance = distance_between(then, now(lane));
    HEDDLE_ASSERT(distance != Distance::kSameThread);
    const RaceReason reason =
        reason_for_race(distance, instruction_at(race.earlier.site).memory, use_);
    const Address byte = race.bytes.begin;
    warp_.grid.raise(
        warp_, instruction,
        {reason.cause,
         fmt::format("Two threads of a kernel race in {} memory: {}.",
                     access_.space == Space::kShared ? "shared" : "global", reason.words),
         {party_at({warp_.grid.sites[race.earlier.site].source, then.block, then.thread},
                   instruction_at(race.earlier.site), byte),
          party_at({warp_.grid.sites[site_].source, warp_.block.index, warp_.thread(lane)},
                   instruction, byte)}});
  }

 private:
  order::Moment now(uint32_t lane) const {
    return {warp_.block.order.block, warp_.thread(lane), time_};
  }

  bool is_of_this_warp(const ThreadAccess& earlier) const {
    return distance_between(earlier.moment, now(0)) <= Distance::kSameWarp;
  }

  const Instruction& instruction_at(uint32_t site) const {
    return *warp_.grid.sites[site].instruction;
  }

  // The thread at `origin`, whose access by `instruction` includes `byte`.
  Fault::Party party_at(const Origin& origin, const Instruction& instruction, Address byte) const {
    const Address start = byte - byte % instruction.access_bytes();
    return {origin, describe_access(warp_, instruction, access_.space, start),
            instruction.memory.access()};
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
  if (!use.writes && !use.strong && (parts & written_parts_) == 0) {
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
