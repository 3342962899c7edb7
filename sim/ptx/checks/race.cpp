#include "sim/ptx/checks/race.hpp"

#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

// A read or a strong write takes the first of its two planes, and may push the last one along.
enum Plane : uint32_t { kWrite, kRead, kOtherRead, kStrongWrite, kOtherStrongWrite };

constexpr size_t kLongestLog = 4096;
constexpr uint64_t kMaxShadowBytes = uint64_t{4} << 30;

Distance distance(const Stamp& first, const Stamp& second) {
  if (first.block != second.block) return Distance::kOtherBlock;
  if (first.thread / kLanes != second.thread / kLanes) return Distance::kSameBlock;
  return first.thread != second.thread ? Distance::kSameWarp : Distance::kSameThread;
}

std::string_view missing_order(Distance distance, const MemoryUse& first, const MemoryUse& second) {
  if (first.strong && second.strong && distance == Distance::kOtherBlock) {
    return "threads of different blocks use an atomic operation whose scope is one block. Use the "
           "device-wide form";
  }
  if (first.copy == CopyKind::kSmall || first.copy == CopyKind::kBulkToGlobal) {
    return "an asynchronous copy lasts until its thread has waited for it, and there is no barrier "
           "between that wait and the other thread's access";
  }
  if (distance == Distance::kSameWarp) {
    return "there is no __syncwarp() or __syncthreads() between them. The lanes of a warp do not "
           "run in lockstep";
  }
  if (distance == Distance::kSameBlock) return "there is no __syncthreads() between them";
  return "nothing orders their blocks. Make both accesses atomic, or publish the first with "
         "__threadfence() and an atomic flag, or split the kernel in two";
}

// The reduction that passes sums between the lanes of a warp with nothing but `volatile`.
bool trusts_lockstep(const MemoryUse& load, const MemoryUse& store) {
  return load.is_operand && store.legacy && !store.reads;
}

// Checks one instruction's access against a shadow, and records it there.
class Checker {
 public:
  Checker(Shadow& shadow, Warp& warp, const LaneAccess& access, uint32_t time, uint32_t site)
      : shadow_(shadow),
        warp_(warp),
        access_(access),
        use_(access.instruction->memory),
        stamp_{warp.block.order.block, time, warp.thread(0), site, 0} {}

  void check(Mask lanes) {
    // The first and the last stand for all the lanes that read one place.
    if (!use_.writes && access_.lowest == access_.highest) {
      lanes = (lanes & -lanes) | std::bit_floor(lanes);
    }
    const auto shift = static_cast<uint8_t>(std::countr_zero(access_.bytes));
    access_.for_each_run(lanes, [&](uint32_t lane, uint32_t count) {
      for (Range left = Range::sized(access_.address(lane), count << shift); !left.empty();) {
        const uint32_t begin = left.begin % Shadow::kLineBytes;
        const uint32_t size = std::min<uint64_t>(left.size(), Shadow::kLineBytes - begin);
        Run run{stamp_, static_cast<uint8_t>(begin), static_cast<uint8_t>(begin + size), shift};
        run.first.thread += lane;
        const Shadow::Lines lines = shadow_.lines_at(left.begin);
        if (!settle_at_once(lines, run)) settle_piecewise(lines, run);
        left.begin += size;
        lane += size >> shift;
      }
    });
  }

  void renew(Mask lanes) {
    is_renewal_ = true;
    check(lanes);
  }

 private:
  // Whether it is plain at a glance that all of `line` under `run` happens before it.
  bool is_behind(const Shadow::Line& line, const Run& run) const {
    if (line.empty()) return true;
    const Run* old = line.run();
    if (old == nullptr) return false;
    if (old->end <= run.begin || run.end <= old->begin) return true;
    if (old->first.block != stamp_.block || old->first.spread != 0) return false;
    const uint32_t common = std::max(old->begin, run.begin);
    return old->first.time < warp_.block.order.barrier_time ||
           (old->shift == run.shift && old->at(common).thread == run.at(common).thread);
  }

  bool settle_at_once(const Shadow::Lines& lines, const Run& run) const {
    if (use_.strong || !is_behind(lines[kWrite], run) || !lines[kStrongWrite].empty()) return false;
    if (is_behind(lines[kRead], run)) {
      if (use_.writes && !is_behind(lines[kOtherRead], run)) return false;
      lines.put(use_.writes ? kWrite : kRead, run);
      return true;
    }
    const Run* last = lines[kRead].run();
    const Run* other = lines[kOtherRead].run();
    const auto covers = [&](const Run* old) {
      return old != nullptr && old->begin == run.begin && old->end == run.end;
    };
    if (use_.writes || !covers(last) || !(covers(other) || lines[kOtherRead].empty())) return false;
    if (other == nullptr || distance(last->first, run.first) >= distance(other->first, run.first)) {
      lines.put(kOtherRead, *last);
    }
    lines.put(kRead, run);
    return true;
  }

  [[gnu::noinline]] void settle_piecewise(Shadow::Lines lines, Run run) {
    uint32_t grain = std::min(access_.bytes, 4U);
    for (uint32_t plane = 0; plane < Shadow::kPlanes; ++plane) {
      if (lines[plane].grain() < grain) grain = 1;
    }
    // Below a word, stamps are kept by the byte.
    if (grain == 2) grain = 1;
    const auto shift = static_cast<uint8_t>(std::countr_zero(grain));
    for (uint32_t offset = run.begin; offset < run.end; offset += grain) {
      Run piece{run.at(offset), static_cast<uint8_t>(offset), static_cast<uint8_t>(offset + grain),
                shift};
      if (use_.writes && !use_.strong) {
        plain_write(lines, piece);
      } else {
        read_or_strong_write(lines, piece);
      }
    }
  }

  bool is_unordered(const Stamp& old, const Run& piece) const {
    return old && !happens_before(old.moment(), warp_, piece.first.thread % kLanes);
  }

  const Instruction& instruction_of(const Stamp& stamp) const {
    return *warp_.grid.sites[stamp.site].instruction;
  }

  // Whether the piece stores what the write `old` did.
  bool stores_the_same(const Stamp& old, const Run& piece) const {
    if (is_renewal_) return true;
    const uint32_t lane = piece.first.thread % kLanes;
    const uint32_t rival = old.thread % kLanes;
    // The lanes of this very instruction have not reached memory yet.
    const bool is_simultaneous = old.site == stamp_.site && old.time == stamp_.time &&
                                 distance(old, stamp_) <= Distance::kSameWarp && rival < lane &&
                                 (access_.lanes & lane_bit(rival)) != 0 &&
                                 access_.offsets[rival] == access_.offsets[lane];
    for (uint32_t offset = piece.begin; offset < piece.end; ++offset) {
      const uint32_t index = offset % access_.bytes;
      const std::byte present = is_simultaneous
                                    ? stored_byte(warp_, *access_.instruction, rival, index)
                                    : access_.data[size_t{access_.offsets[lane]} + index];
      if (present != stored_byte(warp_, *access_.instruction, lane, index)) return false;
    }
    return true;
  }

  void plain_write(const Shadow::Lines& lines, Run& piece) {
    const Stamp last = lines[kWrite].at(piece.begin);
    const bool is_rival = is_unordered(last, piece);
    if ((is_rival || last.spread != 0) && stores_the_same(last, piece)) {
      const auto apart = static_cast<uint32_t>(distance(last, piece.first));
      piece.first.spread = std::max<uint32_t>(last.spread, is_rival ? apart : 0);
    } else {
      if (is_rival) report(last, piece);
      for (uint32_t plane = kRead; plane < Shadow::kPlanes; ++plane) {
        const Stamp old = lines[plane].at(piece.begin);
        if (is_unordered(old, piece)) report(old, piece);
      }
    }
    lines.put(kWrite, piece);
  }

  // For a read and a strong write, or two strong writes.
  bool needs_order(const Stamp& old) const {
    const MemoryUse& other = instruction_of(old).memory;
    if (other.strong && use_.strong) {
      if (access_.space == Space::kShared) {
        return distance(old, stamp_) <= Distance::kSameWarp &&
               (trusts_lockstep(use_, other) || trusts_lockstep(other, use_));
      }
      return old.block != stamp_.block &&
             (other.scope == Scope::kBlock || use_.scope == Scope::kBlock);
    }
    return !other.swaps && !use_.swaps && !other.peeks && !use_.peeks;
  }

  void read_or_strong_write(const Shadow::Lines& lines, const Run& piece) {
    const Stamp last = lines[kWrite].at(piece.begin);
    if (is_unordered(last, piece) &&
        (use_.writes || distance(last, piece.first) > static_cast<Distance>(last.spread))) {
      report(last, piece);
    }
    const bool observes = use_.strong && use_.reads && !use_.discards && !use_.is_operand;
    for (uint32_t plane = use_.writes ? kRead : kStrongWrite; plane < Shadow::kPlanes; ++plane) {
      const Stamp old = lines[plane].at(piece.begin);
      if (!old) continue;
      if (needs_order(old) && is_unordered(old, piece)) report(old, piece);
      if (observes && plane >= kStrongWrite) {
        lines.put(plane, {{}, piece.begin, piece.end, piece.shift});
      }
    }
    const uint32_t plane = use_.writes ? kStrongWrite : kRead;
    const Stamp previous = lines[plane].at(piece.begin);
    if (is_unordered(previous, piece)) {
      const Stamp other = lines[plane + 1].at(piece.begin);
      if (distance(previous, piece.first) >= distance(other, piece.first) ||
          !is_unordered(other, piece)) {
        lines.put(plane + 1, {previous, piece.begin, piece.end, piece.shift});
      }
    }
    lines.put(plane, piece);
  }

  [[gnu::cold, gnu::noinline]] void report(const Stamp& old, const Run& piece) const {
    const Instruction& instruction = *access_.instruction;
    if (warp_.grid.reported.contains({&instruction, Kind::kRace})) return;
    const Instruction& earlier = instruction_of(old);
    const uint32_t lane = piece.first.thread % kLanes;
    const Address byte = access_.address(lane) + piece.begin % access_.bytes;
    const auto describe = [&](const Instruction& accessor) {
      return describe_access(warp_, accessor, access_.space, byte - byte % accessor.access_bytes());
    };
    warp_.grid.raise(
        warp_, instruction,
        {Cause::kUntypedRace,
         fmt::format("Two threads of a kernel race in {} memory: {}.",
                     access_.space == Space::kShared ? "shared" : "global",
                     missing_order(distance(old, piece.first), earlier.memory, use_)),
         {{{warp_.grid.sites[old.site].source, old.block, old.thread}, describe(earlier)},
          {{warp_.grid.sites[stamp_.site].source, warp_.block.index, warp_.thread(lane)},
           describe(instruction)}}});
  }

  Shadow& shadow_;
  Warp& warp_;
  const LaneAccess& access_;
  const MemoryUse& use_;
  const Stamp stamp_;        // Of lane 0.
  bool is_renewal_ = false;  // The bytes are in memory already, and no longer in registers.
};

}  // namespace

[[gnu::flatten]] void GlobalRaces::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  Checker(shadow_, warp, access, warp.block.order.time, warp.site(*access.instruction))
      .check(lanes);
  if (shadow_.bytes() <= kMaxShadowBytes) return;
  warp.grid.raise(warp, *access.instruction,
                  {Cause::kUntypedLimit,
                   fmt::format("Looking for races in this launch takes more than {}. Use a smaller "
                               "input, --kernels footprint, or --ignore race.",
                               format_size(kMaxShadowBytes)),
                   {{warp.origin(*access.instruction, first_lane(lanes)), "got this far"}}});
}

void SharedRaces::resize(size_t shared_bytes) {
  part_shift_ = std::bit_width(shared_bytes / 64);
}

void SharedRaces::forget() {
  if (std::exchange(has_stamps_, false)) shadow_.clear();
  log_.clear();
  written_parts_ = logged_parts_ = 0;
}

void SharedRaces::replay_log() {
  for (const LoggedRead& read : log_) {
    Checker(shadow_, *read.warp, read.access, read.time, read.site).check(read.access.lanes);
  }
  has_stamps_ = true;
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
  has_stamps_ = true;
  Checker(shadow_, warp, access, warp.block.order.time, site).renew(lanes);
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
  has_stamps_ = true;
  Checker(shadow_, warp, access, warp.block.order.time, warp.site(*access.instruction))
      .check(lanes);
}

}  // namespace heddle::sim::ptx
