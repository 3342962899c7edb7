#include "sim/ptx/run/ordering.hpp"

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

order::WarpView view_of(Warp& warp) {
  return {warp.block.order, warp.order, warp.index};
}

order::Scope scope_in_launch(Scope scope) {
  return scope == Scope::kBlock ? order::Scope::kBlock : order::Scope::kDevice;
}

order::StrongAccess strong_access(const MemoryUse& use, Address address) {
  return {address, use.order, scope_in_launch(use.scope), use.reads, use.legacy};
}

}  // namespace

void order_block(ThreadBlock& block) {
  block.races.forget();
  block.order.pass_barrier(block.warps,
                           [](const auto& warp) -> order::WarpOrder& { return warp->order; });
}

void order_lanes(Warp& warp, Mask lanes) {
  if (warp.grid.checks_races) view_of(warp).synchronize(lanes, warp.live);
}

void order_exchange(Warp& warp, Mask lanes) {
  view_of(warp).share_acquired(lanes);
}

void order_fence(Warp& warp, Mask lanes, MemoryOrder order, Scope scope) {
  if (warp.grid.checks_races) view_of(warp).fence(lanes, order, scope_in_launch(scope));
}

void order_strong_read(Warp& warp, uint32_t lane, const MemoryUse& use, order::Releases& releases,
                       Address address) {
  if (releases.empty()) return;  // Most atomics only count, and release nothing.
  view_of(warp).strong_read(lane, strong_access(use, address), releases);
}

void order_strong_write(Warp& warp, uint32_t lane, const MemoryUse& use, order::Releases& releases,
                        Address address) {
  view_of(warp).strong_write(lane, strong_access(use, address), releases);
}

order::SparseClock order_arrival(Warp& warp, Mask lanes) {
  if (!warp.grid.checks_races) return {};
  return view_of(warp).release(lanes, warp.live);
}

void order_departure(Warp& warp, Mask lanes, const order::SparseClock& released) {
  view_of(warp).acquire(lanes, released);
}

}  // namespace heddle::sim::ptx
