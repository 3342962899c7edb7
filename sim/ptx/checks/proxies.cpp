#include "sim/ptx/checks/proxies.hpp"

#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr Address kWordBytes = 4;

}  // namespace

void SharedProxies::forget(size_t shared_bytes) {
  words_.assign(round_up(shared_bytes, kWordBytes) / kWordBytes, {});
  fenced_ = {};
}

void SharedProxies::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  const MemoryUse& use = access.instruction->memory;
  const uint32_t site = warp.site(*access.instruction);
  for (const uint32_t lane : each(lanes)) {
    const KernelRace::Side now{{warp.block.order.block, warp.thread(lane), warp.block.order.time},
                               site};
    const Range range = access.range(lane);
    for (Address byte = range.begin; byte < range.end; byte += kWordBytes) {
      Store& store = words_[byte / kWordBytes];
      if (!use.is_bulk() && !use.is_operand) {
        store = use.writes ? Store{now, false, use.copy == CopyKind::kSmall}
                           : Store{store.side, true, store.is_copy};
        continue;
      }
      // cuda::memcpy_async makes no fence, and its callers cannot know that it needs one. Nor do
      // CUTLASS and Triton between a cp.async and a wgmma.
      const bool has_landed =
          warp.grid.trusts_gpus &&
          (use.writes ? store.was_read || warp.grid.code.model.has_library_copies
                      : use.is_operand && store.is_copy);
      if (store.side.moment.time != 0 && !has_landed && !covers(fenced_, store.side.moment)) {
        raise_race(warp, {Cause::kKernelProxyRace, store.side, now, Space::kShared, byte});
      }
      if (use.writes) store = {};
    }
  }
}

void fence_proxies(Warp& warp, const Instruction& fence, Mask lanes) {
  if (!warp.grid.checks_races || !warp.grid.code.model.has_bulk_copies) return;
  const order::SparseClock past = view_of(warp).past_of(lanes, warp.live);
  for (const auto& block : warp.block.cluster.blocks) {
    if (fence.memory.space != Space::kGlobal) block->proxies.fence(past);
  }
  if (fence.memory.space != Space::kShared) warp.grid.proxy_fenced.join(past);
}

void fence_tensor_maps(Warp& warp, const Instruction& fence, Mask lanes) {
  if (!warp.grid.checks_races) return;
  (releases(fence.memory.order) ? warp.grid.maps_released : warp.block.maps_acquired)
      .join(view_of(warp).past_of(lanes, warp.live));
}

}  // namespace heddle::sim::ptx
