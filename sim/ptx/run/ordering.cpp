#include "sim/ptx/run/ordering.hpp"

#include <algorithm>

#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

order::Scope scope_in_launch(const Warp& warp, Scope scope) {
  if (scope == Scope::kCluster && warp.block.order.cluster == nullptr) return order::Scope::kBlock;
  return order::Scope{static_cast<uint8_t>(scope)};
}

}  // namespace

void order_block(ThreadBlock& block) {
  // The barrier says nothing to the other blocks that use this memory.
  if (!block.grid.is_distributed) block.races.forget();
  block.order.pass_barrier(block.warps,
                           [](const auto& warp) -> order::WarpOrder& { return warp->order; });
}

void order_lanes(Warp& warp, Mask lanes) {
  if (warp.grid.keeps_order) view_of(warp).synchronize(lanes, warp.live);
}

void order_exchange(Warp& warp, Mask lanes) {
  view_of(warp).share_acquired(lanes);
}

void order_fence(Warp& warp, Mask lanes, MemoryOrder order, Scope scope) {
  if (warp.grid.keeps_order)
    view_of(warp).fence(lanes, warp.live, order, scope_in_launch(warp, scope));
}

order::StrongAccess strong_access(const Warp& warp, const LaneAccess& access, uint32_t lane) {
  const MemoryUse& use = access.instruction->memory;
  order::StrongAccess strong{access.range(lane),
                             use.order,
                             scope_in_launch(warp, use.scope),
                             use.reads,
                             use.legacy && warp.grid.trusts_gpus,
                             access.space == Space::kShared,
                             use.is_mbarrier};
  if (!strong.is_shared) return strong;
  const bool is_distributed = warp.grid.is_distributed;
  strong.scope =
      is_distributed ? std::min(strong.scope, order::Scope::kCluster) : order::Scope::kBlock;
  if (!is_distributed) return strong;
  strong.cluster_bytes =
      Range::sized(cluster_address(block_under(warp, access), access.offsets[lane]), access.bytes);
  if (access.remote != nullptr) strong.bytes = strong.cluster_bytes;
  return strong;
}

order::Released order_arrival(Warp& warp, Mask lanes) {
  if (!warp.grid.keeps_order) return {};
  return view_of(warp).release(lanes, warp.live);
}

void order_departure(Warp& warp, Mask lanes, const order::Released& released) {
  view_of(warp).acquire(lanes, released);
}

}  // namespace heddle::sim::ptx
