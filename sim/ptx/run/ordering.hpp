// Tells the launch's happens-before order (order/launch_order.hpp) of each instruction that
// synchronises. Nothing is ordered in a launch that is not checked for races.
#pragma once

#include <cstdint>

#include "sim/order/launch_order.hpp"
#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

static_assert(kLanes == order::kWarpLanes);

struct ThreadBlock;
struct Warp;

// A barrier for the whole block.
void order_block(ThreadBlock& block);
// A __syncwarp.
void order_lanes(Warp& warp, Mask lanes);
// A shuffle, a vote or the like, which passes on what each lane has acquired.
void order_exchange(Warp& warp, Mask lanes);
void order_fence(Warp& warp, Mask lanes, MemoryOrder order, Scope scope);

// One lane's strong access at `address`, in two halves: the race check goes between them.
void order_strong_read(Warp& warp, uint32_t lane, const MemoryUse& use, order::Releases& releases,
                       Address address);
void order_strong_write(Warp& warp, uint32_t lane, const MemoryUse& use, order::Releases& releases,
                        Address address);

// A barrier for part of a block. Lanes release as they arrive, and as they leave they acquire all
// that was released.
order::SparseClock order_arrival(Warp& warp, Mask lanes);
void order_departure(Warp& warp, Mask lanes, const order::SparseClock& released);

}  // namespace heddle::sim::ptx
