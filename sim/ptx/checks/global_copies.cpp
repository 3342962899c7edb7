#include "sim/ptx/checks/global_copies.hpp"

#include <algorithm>

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

// With this many sources or targets in flight, the older half count as ended.
constexpr size_t kMostInFlight = 512;

}  // namespace

bool GlobalCopies::is_of(const Copy& copy, const Warp& warp, Mask lanes, CopyKind kind) {
  const uint32_t thread = copy.side.moment.thread;
  return copy.instruction->memory.copy == kind && thread / kLanes == warp.index &&
         (lanes & lane_bit(thread % kLanes)) != 0;
}

void GlobalCopies::land(ThreadBlock& block, const Copy& target) {
  Warp& warp = *block.warps[target.side.moment.thread / kLanes];
  const Mask lane = lane_bit(target.side.moment.thread % kLanes);
  LaneAccess piece{
      {}, target.instruction, Space::kGlobal, lane, target.instruction->access_bytes(), 0, 0, true};
  for (piece.base = target.range.begin; piece.base < target.range.end; piece.base += piece.bytes) {
    record_outside(warp, piece, lane, target.window);
    block.grid.races.renew(warp, piece, target.side.site);
  }
}

void GlobalCopies::add(Warp& warp, const LaneAccess& access, uint32_t lane, const Window& window) {
  const Instruction& instruction = *access.instruction;
  std::vector<Copy>& copies = instruction.memory.writes ? targets_ : sources_;
  const Range range = access.range(lane);
  // The lanes of a warp take turns to lengthen their copies.
  for (size_t back = 1; back <= std::min<size_t>(copies.size(), kLanes); ++back) {
    Copy& last = copies[copies.size() - back];
    if (last.range.end == range.begin && last.instruction == &instruction && last.commits == 0 &&
        last.barrier == kUntracked && last.side.moment.thread == warp.thread(lane)) {
      last.range.end = range.end;
      return;
    }
  }
  if (copies.size() == kMostInFlight) {
    for (size_t index = 0; instruction.memory.writes && index < kMostInFlight / 2; ++index) {
      land(warp.block, copies[index]);
    }
    copies.erase(copies.begin(), copies.begin() + kMostInFlight / 2);
  }
  const order::Moment now{warp.block.order.block, warp.thread(lane), warp.block.order.time};
  copies.push_back({range, &instruction, window, {now, warp.site(instruction)}});
}

void GlobalCopies::check(Warp& warp, const LaneAccess& access, Mask lanes, const Window& window) {
  const Instruction& instruction = *access.instruction;
  const auto check_against = [&](const Copy& copy) {
    for (const uint32_t lane : each(copy.range.overlaps(access.hull()) ? lanes : 0)) {
      if (!copy.range.overlaps(access.range(lane))) continue;
      if (instruction.memory.strong && copy.instruction->memory.strong) continue;
      if (!instruction.memory.reads && !changes_memory(warp, access, lane_bit(lane))) continue;
      const Site site = warp.grid.sites[copy.side.site];
      const Origin began{site.source, warp.block.index, copy.side.moment.thread};
      const Address byte = std::max(copy.range.begin, access.address(lane));
      return warp.grid.raise(
          warp, instruction,
          {cause_of_early_use(copy.instruction->memory.copy, copy.barrier != kUntracked),
           "A thread uses global memory while an asynchronous copy is in flight there.",
           {access_party(warp.grid, began, *copy.instruction, Space::kGlobal, byte),
            access_party(warp.grid, warp.origin(instruction, lane), instruction, Space::kGlobal,
                         access.address(lane))}});
    }
  };
  std::ranges::for_each(targets_, check_against);
  if (instruction.memory.writes) std::ranges::for_each(sources_, check_against);
  if (instruction.memory.copy == CopyKind::kNone) return;
  for (const uint32_t lane : each(lanes)) add(warp, access, lane, window);
}

void GlobalCopies::commit(const Warp& warp, Mask lanes, CopyKind kind) {
  for (Copy& copy : kind == CopyKind::kSmall ? sources_ : targets_) {
    copy.commits += is_of(copy, warp, lanes, kind);
  }
}

void GlobalCopies::wait(Warp& warp, Mask lanes, CopyKind kind, uint32_t newest) {
  std::erase_if(kind == CopyKind::kSmall ? sources_ : targets_, [&](const Copy& copy) {
    if (copy.commits <= newest || !is_of(copy, warp, lanes, kind)) return false;
    if (kind != CopyKind::kSmall) land(warp.block, copy);
    return true;
  });
}

void GlobalCopies::track(const Warp& warp, Mask lanes, CopyKind kind, uint32_t barrier) {
  for (Copy& copy : sources_) {
    if (copy.barrier == kUntracked && is_of(copy, warp, lanes, kind)) copy.barrier = barrier;
  }
}

void GlobalCopies::test(uint32_t barrier) {
  std::erase_if(sources_, [&](const Copy& copy) { return copy.barrier == barrier; });
}

void GlobalCopies::finish(ThreadBlock& block) {
  sources_.clear();
  for (const Copy& target : std::exchange(targets_, {})) land(block, target);
}

}  // namespace heddle::sim::ptx
