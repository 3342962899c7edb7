#include "sim/ptx/checks/warpgroups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/checks/tracked_copies.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kOperandPieceBytes = 16;

// Whether what `lane` does now comes after `moment` in any lane of that moment's warp.
bool follows_some_lane(Warp& warp, uint32_t lane, order::Moment moment) {
  const uint32_t first = moment.thread / kLanes * kLanes;
  for (uint32_t turn = 0; turn < kLanes; ++turn) {
    moment.thread = first + (lane + turn) % kLanes;
    if (view_of(warp).happens_before(moment, lane)) return true;
    if (warp.grid.trusts_gpus && view_of(warp).has_executed(moment, lane)) return true;
  }
  return false;
}

// Why a warp can run no wgmma before another has gone on. Empty if it may.
std::string_view reason_for_absence(const ThreadBlock& block, uint32_t index) {
  if (index >= block.warps.size()) return "is beyond the end of the block";
  const Warp& warp = *block.warps[index];
  if (warp.live == 0) return "has exited";
  const auto waits_for_block = [&](const Path& path) {
    return path.state == Path::State::kAtBarrier && path.barrier < block.barriers.size() &&
           block.barriers[path.barrier].threads == 0;
  };
  return std::ranges::any_of(warp.paths, waits_for_block) ? "waits at a barrier of the block" : "";
}

}  // namespace

Warpgroups& Warpgroups::of(ThreadBlock& block) {
  if (block.warpgroups == nullptr) {
    block.warpgroups = std::make_shared<Warpgroups>();
    block.warpgroups->warps_.resize(round_up(block.warps.size(), kWarpgroupWarps));
    block.warpgroups->readers_.resize(block.warpgroups->warps_.size() / kWarpgroupWarps);
  }
  return *block.warpgroups;
}

WgmmaRegisters& Warpgroups::registers_of(const Warp& warp) {
  return warps_[warp.index].registers;
}

void Warpgroups::note_operands(const Warp& warp, std::span<const uint32_t, kLanes> addresses) {
  std::vector<uint32_t>& readers = readers_[warp.index / kWarpgroupWarps];
  readers.resize(warp.block.shared.data.size() / kOperandPieceBytes);
  const uint32_t product = warps_[warp.index].starts.size() + 1;
  for (const uint32_t address : addresses) {
    const uint32_t piece = address / kOperandPieceBytes;
    if (piece < readers.size()) readers[piece] = std::max(readers[piece], product);
  }
}

void Warpgroups::begin(Warp& warp, const Instruction& product, Mask lanes) {
  WarpProducts& own = warps_[warp.index];
  own.starts.push_back({warp.block.order.time, warp.origin(product, 0).source});
  own.registers.begin(warp, product, lanes, own.starts.size());
  ++warp.grid.changes;
}

void Warpgroups::commit(const Warp& warp) {
  WarpProducts& own = warps_[warp.index];
  own.groups.push_back(own.starts.size());
}

void Warpgroups::fence(Warp& warp) {
  warps_[warp.index].fence_times.push_back(warp.block.order.time);
  warps_[warp.index].registers.fence();
  ++warp.grid.changes;
}

// A warp that can never arrive is reported, and holds nobody up.
template <class HasArrived>
bool Warpgroups::have_all_arrived(Warp& warp, const Instruction& wait,
                                  HasArrived has_arrived) const {
  const uint32_t first = warp.index / kWarpgroupWarps * kWarpgroupWarps;
  for (uint32_t other = first; other < first + kWarpgroupWarps; ++other) {
    if (has_arrived(warps_[other])) continue;
    const bool is_ahead = warps_[other].fence_times.size() > warps_[warp.index].fence_times.size();
    const std::string_view absence =
        is_ahead ? "has gone on to the next wgmma.fence" : reason_for_absence(warp.block, other);
    if (absence.empty()) return false;
    warp.grid.raise(
        warp, wait,
        {Cause::kIncompleteWarpgroup,
         fmt::format("All four warps of a warpgroup must run the same wgmma, but warp {} {}.",
                     other, absence),
         {{.origin = warp.origin(wait, 0), .what = "waits for that warp", .role = Role::kWaits}}});
  }
  return true;
}

bool Warpgroups::try_pass_fence(Warp& warp, const Instruction& fence) {
  return have_all_arrived(warp, fence, [&](const WarpProducts& other) {
    return other.fence_times.size() >= warps_[warp.index].fence_times.size();
  });
}

bool Warpgroups::try_wait(Warp& warp, const Instruction& wait, uint32_t newest) {
  WarpProducts& own = warps_[warp.index];
  const auto ending = static_cast<ptrdiff_t>(own.groups.size()) - newest;
  const uint32_t products = ending > 0 ? own.groups[ending - 1] : own.ended();
  const auto has_begun = [&](const WarpProducts& other) { return other.starts.size() >= products; };
  if (!have_all_arrived(warp, wait, has_begun)) return false;
  if (ending > 0) own.groups.erase(own.groups.begin(), own.groups.begin() + ending);
  if (products > own.ended()) own.waits.push_back({products, warp.block.order.time});
  own.registers.end(products);
  return true;
}

bool Warpgroups::follows_end(Warp& warp, uint32_t lane, const ThreadBlock& owner, uint32_t group,
                             uint32_t product) {
  uint32_t& known = followed_[order::thread_key(warp.block.order.block, warp.thread(lane))][group];
  for (uint32_t turn = 0; turn < kWarpgroupWarps && known < product; ++turn) {
    const uint32_t waiter = group * kWarpgroupWarps + (warp.index + turn) % kWarpgroupWarps;
    const std::vector<Wait>& waits = warps_[waiter].waits;
    const auto wait = std::ranges::lower_bound(waits, product, {}, &Wait::products);
    if (wait != waits.end() &&
        follows_some_lane(warp, lane, {owner.order.block, waiter * kLanes, wait->time})) {
      known = wait->products;
    }
  }
  return known >= product;
}

void Warpgroups::check_write(Warp& warp, const ThreadBlock& owner, const LaneAccess& access,
                             Mask lanes) {
  for (uint32_t group = 0; group < readers_.size(); ++group) {
    const std::vector<uint32_t>& readers = readers_[group];
    for (const uint32_t lane : each(readers.empty() ? 0 : lanes)) {
      uint32_t product = 0;
      for (uint32_t skip = 0; skip < access.bytes; skip += kOperandPieceBytes) {
        const uint32_t piece = (access.offsets[lane] + skip) / kOperandPieceBytes;
        if (piece < readers.size()) product = std::max(product, readers[piece]);
      }
      if (product == 0 || follows_end(warp, lane, owner, group, product)) continue;
      return report_write(warp, owner, access, lane, group, product);
    }
  }
}

void Warpgroups::report_write(Warp& warp, const ThreadBlock& owner, const LaneAccess& access,
                              uint32_t lane, uint32_t group, uint32_t product) const {
  const Instruction& write = *access.instruction;
  if (warp.grid.reported.contains({&write, Kind::kRace})) return;
  Origin reader{nullptr, owner.index};
  bool has_ended = false;
  for (uint32_t index = (group + 1) * kWarpgroupWarps; index-- > group * kWarpgroupWarps;) {
    if (warps_[index].starts.size() < product) continue;
    reader = {warps_[index].starts[product - 1].source, owner.index, index * kLanes};
    has_ended = has_ended || warps_[index].ended() >= product;
  }
  const Address address = access.address(lane);
  warp.grid.raise(
      warp, write,
      {has_ended ? Cause::kKernelRace : Cause::kOperandInFlight,
       has_ended
           ? "A thread writes shared memory that a wgmma reads until its warpgroup has waited "
             "for it, and there is no barrier between that wait and the write."
       : is_tracked(write.memory.copy)
           ? "A copy writes shared memory that a wgmma in flight may still be reading. Either the "
             "wgmma began without a wait for this phase of the copy's barrier, or the copy is a "
             "refill that comes too early."
           : "A thread writes shared memory that a wgmma in flight may still be reading.",
       {{reader, "begins a wgmma that reads " + describe_place(warp.grid, Space::kShared, address),
         Access::kRead},
        access_party(warp.grid, warp.origin(write, lane), write, Space::kShared, address)}});
}

bool Warpgroups::has_ended_since(Warp& warp, uint32_t lane, const ThreadBlock& owner,
                                 order::Moment read) {
  const uint32_t reader = read.thread / kLanes;
  const std::vector<Start>& starts = warps_[reader].starts;
  const auto next = std::ranges::upper_bound(starts, read.time, {}, &Start::time);
  return next != starts.end() &&
         follows_end(warp, lane, owner, reader / kWarpgroupWarps, next - starts.begin() + 1);
}

bool Warpgroups::is_before_fence(const Warp& warp, order::Moment moment) const {
  const uint32_t other = moment.thread / kLanes;
  const size_t fences = warps_[warp.index].fence_times.size();
  return other / kWarpgroupWarps == warp.index / kWarpgroupWarps && fences != 0 &&
         warps_[other].fence_times.size() >= fences &&
         moment.time < warps_[other].fence_times[fences - 1];
}

void check_operands_in_flight(Warp& warp, const ThreadBlock& owner, const LaneAccess& access,
                              Mask lanes) {
  owner.warpgroups->check_write(warp, owner, access, lanes);
}

bool is_ordered_by_tensor_cores(Warp& warp, uint32_t lane, const MemoryUse& later,
                                const ThreadBlock& owner, order::Moment moment,
                                const MemoryUse& earlier) {
  if (earlier.is_operand) return true;  // check_operands_in_flight has judged it.
  Warpgroups* groups = moment.block == owner.order.block ? owner.warpgroups.get() : nullptr;
  if (earlier.copy == CopyKind::kSmall && later.is_operand) {
    return warp.grid.trusts_gpus && groups != nullptr && groups->is_before_fence(warp, moment);
  }
  if (earlier.writes || earlier.copy != CopyKind::kNone) return false;
  // A wgmma has the values that its warps loaded before it, as they do A.
  if (groups != nullptr && groups->has_ended_since(warp, lane, owner, moment)) return true;
  // No lane goes on before all have loaded.
  return earlier.is_collective && follows_some_lane(warp, lane, moment);
}

}  // namespace heddle::sim::ptx
