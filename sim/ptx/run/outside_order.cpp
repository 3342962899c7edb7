#include "sim/ptx/run/outside_order.hpp"

#include <algorithm>

#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

// A warp that holds this many accesses lets the next release cover the older half.
constexpr size_t kMostHeld = 2048;
// Each flag costs a clock, so only this many of a launch release its loads with no fence.
constexpr uint32_t kMostUnfencedFlags = 1 << 16;

// Calls record(part) for each run of `lanes` in the access.
template <class Record>
void for_each_part(const HeldAccess& held, Mask lanes, Record record) {
  while (lanes != 0) {
    const uint32_t first = first_lane(lanes);
    const auto count = static_cast<uint32_t>(std::countr_one(lanes >> first));
    GlobalAccess part = held.access;
    part.range = Range::sized(part.range.begin + (first - held.first_lane) * held.bytes_per_lane,
                              count * held.bytes_per_lane);
    record(part);
    lanes &= ~((kAllLanes >> (kLanes - count)) << first);
  }
}

// Records what `lanes` of the warp did before `time`. Returns whether there was anything.
bool record_before(Warp& warp, Mask lanes, uint32_t time, bool only_loads = false) {
  if ((warp.held_lanes & lanes) == 0 || warp.held.front().time >= time) return false;
  Mask left = 0;
  Mask recorded = 0;
  std::erase_if(warp.held, [&](HeldAccess& held) {
    const bool is_due = held.time < time && !(only_loads && writes(held.access.access));
    const Mask covered = is_due ? held.lanes & lanes : 0;
    for_each_part(held, covered,
                  [&](const GlobalAccess& part) { warp.grid.outside->record(part); });
    recorded |= covered;
    held.lanes &= ~covered;
    left |= held.lanes;
    return held.lanes == 0;
  });
  warp.held_lanes = left;
  return recorded != 0;
}

void hold(Warp& warp, const HeldAccess& access) {
  if (warp.held.size() == kMostHeld) {
    const auto middle = warp.held.begin() + kMostHeld / 2;
    std::for_each(warp.held.begin(), middle, [&](const HeldAccess& old) {
      for_each_part(old, old.lanes,
                    [&](const GlobalAccess& part) { warp.grid.outside->record(part); });
    });
    warp.held.erase(warp.held.begin(), middle);
  }
  warp.held.push_back(access);
  warp.held_lanes |= access.lanes;
}

uint32_t import_before(Warp& warp, const LaneAccess& access, uint32_t lane) {
  const Cache cache = access.instruction->memory.cache;
  const order::Imports imports = view_of(warp).imports_of(lane);
  // No flag refreshes that cache. The launches that this one waits for have ended, which does.
  if (cache == Cache::kReadOnly) return std::min(imports.ordered, warp.grid.dependency.import);
  if (cache == Cache::kCoherent || imports.seen == imports.ordered) return imports.seen;
  return std::clamp(warp.grid.cached_lines.import_of(access.address(lane)), imports.ordered,
                    imports.seen);
}

// Between launches, only atomics of a wide scope, the loads that prepare them, and volatile flags
// need no order.
Access kind_outside(const Warp& warp, const LaneAccess& access, uint32_t lane) {
  const MemoryUse& use = access.instruction->memory;
  const bool is_volatile_data = use.is_volatile() && use.is_data && !use.decides && !use.peeks &&
                                !warp.grid.volatile_races.is_polled(access.range(lane));
  if (use.strong && use.scope >= Scope::kDevice && !is_volatile_data) return use.access();
  if (use.peeks) return Access::kAtomicRead;
  return use.writes ? Access::kWrite : Access::kRead;
}

void record_lanes(Warp& warp, const LaneAccess& access, Mask lanes, const Window& window,
                  uint32_t import) {
  const Instruction& instruction = *access.instruction;
  const Access kind = kind_outside(warp, access, first_lane(lanes));
  // The host's threads must see an atomic access when it happens.
  const bool holds = warp.grid.holds_accesses && !(is_atomic(kind) && window.is_on_host);
  Range previous;
  access.for_each_run(lanes, [&](uint32_t lane, uint32_t count) {
    const Range range = Range::sized(access.address(lane), count * access.bytes);
    if (std::exchange(previous, range).contains(range)) return;
    const GlobalAccess run{
        window.owner,
        range,
        warp.origin(instruction, lane).source,
        import,
        kind,
        is_atomic(kind) && instruction.memory.strong && instruction.memory.scope == Scope::kDevice};
    if (!holds) return warp.grid.outside->record(run);
    hold(warp, {run, warp.block.order.time, (kAllLanes >> (kLanes - count)) << lane,
                static_cast<uint8_t>(lane), static_cast<uint8_t>(access.bytes)});
  });
}

// Other clusters' accesses that the snapshot covers were recorded when they released them.
uint32_t publish(Warp& warp, order::Snapshot& snapshot) {
  if (snapshot.outside_tick != 0) return snapshot.outside_tick;
  for (const auto& block : warp.block.cluster.blocks) {
    order::for_each_group(snapshot.to_device(), block->order.block, block->warps.size(),
                          [&](uint32_t index, Mask lanes, uint32_t time) {
                            record_before(*block->warps[index], lanes, time);
                          });
  }
  warp.grid.has_open_tick = true;
  return snapshot.outside_tick = warp.grid.outside->tick();
}

}  // namespace

void record_outside(Warp& warp, const LaneAccess& access, Mask lanes, const Window& window) {
  if (!warp.grid.has_imports) return record_lanes(warp, access, lanes, window, 0);
  if (!warp.order.lanes_differ && !warp.grid.follows_caches) {
    return record_lanes(warp, access, lanes, window,
                        import_before(warp, access, first_lane(lanes)));
  }
  std::array<uint32_t, kLanes> imports;
  for (const uint32_t lane : each(lanes)) imports[lane] = import_before(warp, access, lane);
  while (lanes != 0) {
    const uint32_t import = imports[first_lane(lanes)];
    Mask agreeing = 0;
    for (const uint32_t lane : each(lanes))
      agreeing |= imports[lane] == import ? lane_bit(lane) : 0;
    record_lanes(warp, access, agreeing, window, import);
    lanes &= ~agreeing;
  }
}

void acquire_from_outside(Warp& warp, const LaneAccess& access, uint32_t lane,
                          const Window& window) {
  const Scope scope = access.instruction->memory.scope;
  if (scope < Scope::kDevice || !GlobalMemory::is_shared_with_environment(window)) return;
  const FoundImports found =
      warp.grid.outside->read_flag({window.owner, access.range(lane), scope});
  for (const auto& [number, needed] : {std::pair(found.of_device, order::Scope::kDevice),
                                       std::pair(found.of_system, order::Scope::kSystem)}) {
    if (number == 0) continue;
    warp.grid.has_imports = true;
    view_of(warp).import(lane, strong_access(warp, access, lane), number, needed);
  }
}

void release_to_outside(Warp& warp, const LaneAccess& access, uint32_t lane, const Window& window) {
  Grid& grid = warp.grid;
  const MemoryUse& use = access.instruction->memory;
  // The barrier of a whole grid has no flag that the outside can see, and still passes accesses on.
  const bool is_seen = GlobalMemory::is_shared_with_environment(window);
  const FlagAccess flag{window.owner, access.range(lane), use.scope};
  if (is_seen && !use.reads) grid.outside->overwrite_flag(flag);
  if (use.scope < Scope::kDevice) return;
  // On a GPU, the work that came before a launch has reached memory, so it needs no fence.
  if (is_seen && grid.trusts_gpus) grid.outside->release_flag(flag, 0, 0);
  if (!grid.code.model.releases) return;
  for (const auto& [within, scope] : {std::pair(order::Scope::kSystem, Scope::kSystem),
                                      std::pair(order::Scope::kDevice, Scope::kDevice)}) {
    const FlagAccess scoped{flag.owner, flag.bytes, scope};
    view_of(warp).for_each_release(
        lane, strong_access(warp, access, lane), within, [&](order::Snapshot& snapshot) {
          const uint32_t tick = publish(warp, snapshot);
          const uint32_t import = snapshot.to_device().time_of(order::kImportKey);
          if (is_seen) grid.outside->release_flag(scoped, tick, import);
        });
  }
}

void release_loads_to_outside(Warp& warp, Range flag, const Window& window,
                              const order::SparseClock& loaded) {
  Grid& grid = warp.grid;
  if (!grid.holds_accesses || grid.unfenced_flags == kMostUnfencedFlags) return;
  ++grid.unfenced_flags;
  ThreadBlock& block = warp.block;
  if (std::exchange(warp.loads_recorded_at, block.order.time) != block.order.time) {
    order::for_each_group(loaded, block.order.block, block.warps.size(),
                          [&](uint32_t index, Mask lanes, uint32_t time) {
                            if (!record_before(*block.warps[index], lanes, time, true)) return;
                            grid.tick_of_loads = grid.outside->tick();
                            grid.has_open_tick = true;
                          });
  }
  if (grid.tick_of_loads == 0) return;
  grid.outside->release_flag({window.owner, flag, Scope::kSystem}, grid.tick_of_loads, 0);
}

void record_held_accesses(ThreadBlock& block) {
  for (const auto& warp : block.warps) {
    for (const HeldAccess& held : warp->held) {
      for_each_part(held, held.lanes,
                    [&](const GlobalAccess& part) { block.grid.outside->record_unreleased(part); });
    }
    warp->held.clear();
    warp->held_lanes = 0;
  }
}

}  // namespace heddle::sim::ptx
