#include "sim/ptx/checks/copies.hpp"

#include <algorithm>

#include "sim/ptx/checks/tracked_copies.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {

Cause cause_of_early_use(CopyKind kind, bool has_barrier) {
  if (has_barrier || is_tracked(kind)) return Cause::kTrackedCopyInFlight;
  return kind == CopyKind::kBulkToGlobal ? Cause::kBulkCopyInFlight : Cause::kAsyncCopyInFlight;
}

void CopiesInFlight::forget() {
  if (std::exchange(count_, 0) != 0) bytes_.clear();
  warps_.clear();
}

CopiesInFlight::WarpCopies& CopiesInFlight::of(const Warp& warp) {
  warps_.resize(warp.block.warps.size());
  return warps_[warp.index];
}

void CopiesInFlight::count_users(const LaneAccess& access, Mask lanes, int32_t change) {
  const auto users = access.instruction->memory.writes ? &Users::writers : &Users::readers;
  for (const uint32_t lane : each(lanes)) {
    for (Users& byte : std::span(bytes_).subspan(access.address(lane), access.bytes)) {
      byte.*users += change;
    }
  }
}

void CopiesInFlight::finish(Copy& copy, Mask lanes) {
  count_users(copy.access, lanes & copy.in_flight, -1);
  copy.in_flight &= ~lanes;
}

void CopiesInFlight::drop_finished(WarpCopies& own) {
  count_ -= std::erase_if(own.copies, [](const Copy& copy) { return copy.in_flight == 0; });
}

void CopiesInFlight::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  for (const uint32_t lane : each(count_ != 0 ? lanes : 0)) check_lane(warp, access, lane);
  const CopyKind kind = access.instruction->memory.copy;
  if (kind == CopyKind::kNone || is_tracked(kind)) return;
  bytes_.resize(warp.block.shared.data.size());
  count_users(access, lanes, 1);
  WarpCopies& own = of(warp);
  own.copies.push_back({access, warp.site(*access.instruction), lanes, own.committed(kind), {}});
  ++count_;
}

void CopiesInFlight::check_lane(Warp& warp, const LaneAccess& access, uint32_t lane) const {
  const Instruction& instruction = *access.instruction;
  const MemoryUse& use = instruction.memory;
  for (uint32_t index = 0; index < access.bytes; ++index) {
    const Address byte = access.address(lane) + index;
    if (bytes_[byte].writers == 0 && (!use.writes || bytes_[byte].readers == 0)) continue;
    // Threads that clamp their index copy the same value to the same place.
    if (!use.reads && stored_byte(warp, instruction, lane, index) == access.data[byte]) continue;
    return report(warp, access, lane, byte);
  }
}

void CopiesInFlight::report(Warp& warp, const LaneAccess& access, uint32_t lane,
                            Address byte) const {
  const Instruction& instruction = *access.instruction;
  if (warp.grid.reported.contains({&instruction, Kind::kRace})) return;
  const ThreadBlock& owner = block_under(warp, access);
  const auto party_for = [&](const Origin& origin, const LaneAccess& made, uint32_t by) {
    return access_party(warp.grid, origin, *made.instruction, Space::kShared, made.address(by));
  };
  for (size_t index = 0; index < warps_.size(); ++index) {
    for (const Copy& copy : warps_[index].copies) {
      if (!copy.access.instruction->memory.writes && !instruction.memory.writes) continue;
      for (const uint32_t copier : each(copy.in_flight)) {
        if (!copy.access.range(copier).contains(byte)) continue;
        const Origin began{warp.grid.sites[copy.site].source, owner.index,
                           owner.warps[index]->thread(copier)};
        return warp.grid.raise(
            warp, instruction,
            {cause_of_early_use(copy.kind(), !copy.trackers.empty()),
             "A thread uses shared memory while an asynchronous copy is in flight there.",
             {party_for(began, copy.access, copier),
              party_for(warp.origin(instruction, lane), access, lane)}});
      }
    }
  }
}

std::optional<SharedUse> CopiesInFlight::source_in_flight(const ThreadBlock& block) const {
  for (size_t index = 0; index < warps_.size(); ++index) {
    for (const Copy& copy : warps_[index].copies) {
      if (copy.kind() != CopyKind::kBulkToGlobal || copy.in_flight == 0) continue;
      const uint32_t lane = first_lane(copy.in_flight);
      return SharedUse{{{block.order.block, block.warps[index]->thread(lane), 0}, copy.site},
                       static_cast<uint32_t>(copy.access.address(lane))};
    }
  }
  return std::nullopt;
}

void CopiesInFlight::commit(const Warp& warp, Mask lanes, CopyKind kind) {
  LaneCounts& committed = of(warp).committed(kind);
  for (const uint32_t lane : each(lanes)) ++committed[lane];
}

void CopiesInFlight::wait(Warp& warp, Mask lanes, CopyKind kind, uint32_t newest) {
  WarpCopies& own = of(warp);
  const LaneCounts& committed = own.committed(kind);
  for (Copy& copy : own.copies) {
    if (copy.kind() != kind) continue;
    Mask ended = 0;
    for (const uint32_t lane : each(lanes & copy.in_flight)) {
      if (committed[lane] - copy.group[lane] > newest) ended |= lane_bit(lane);
    }
    finish(copy, ended);
    // Others must now be ordered after this wait, unless a barrier tells them of the copy.
    for (const Tracker& tracker : copy.trackers) ended &= ~tracker.lanes;
    if (ended == 0 || !warp.grid.checks_races) continue;
    warp.block.races.renew(warp, copy.access, ended, copy.site);
  }
  drop_finished(own);
}

void CopiesInFlight::track(const Warp& warp, Mask lanes, uint32_t barrier) {
  for (Copy& copy : of(warp).copies) {
    Mask tracked = copy.kind() == CopyKind::kSmall ? lanes & copy.in_flight : 0;
    // A copy counts for every later arrival of its thread.
    for (const Tracker& tracker : copy.trackers) {
      if (tracker.barrier == barrier) tracked &= ~tracker.lanes;
    }
    if (tracked != 0) copy.trackers.push_back({barrier, tracked});
  }
}

void CopiesInFlight::test(uint32_t barrier) {
  for (WarpCopies& own : warps_) {
    for (Copy& copy : own.copies) {
      for (const Tracker& tracker : copy.trackers) {
        if (tracker.barrier == barrier) finish(copy, tracker.lanes);
      }
    }
    drop_finished(own);
  }
}

}  // namespace heddle::sim::ptx
