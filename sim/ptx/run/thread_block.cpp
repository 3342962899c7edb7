// Sets a block up and shares its turn among its warps.
#include <algorithm>
#include <numeric>

#include "sim/ptx/run/machine.hpp"
#include "sim/ptx/run/presets.hpp"

namespace heddle::sim::ptx {
namespace {

// Instructions after which the other resident blocks get their turns.
constexpr uint64_t kBlockQuantum = 1 << 17;

}  // namespace

ThreadBlock::ThreadBlock(Grid& grid, Cluster& cluster, uint32_t rank)
    : grid(grid), cluster(cluster), rank(rank) {
  const Code& code = grid.code;
  presets.resize(code.presets[static_cast<size_t>(Bank::kBlock)].size() * 2);
  warp_order.resize((grid.threads_per_block + kLanes - 1) / kLanes);
  while (warps.size() < warp_order.size()) {
    warps.push_back(std::make_unique<Warp>(*this, warps.size()));
  }
  if (!code.shared_variables.empty() || grid.config.dynamic_shared_bytes != 0) {
    const size_t size = size_t{code.dynamic_shared_offset} + grid.config.dynamic_shared_bytes;
    shared.data.resize(size);
    races.resize(size);
    shared.states.resize(size, ByteState::kOutside);
  }
}

void ThreadBlock::start(uint64_t linear_index, bool shuffles_warps) {
  index = linear_index;
  has_ended = has_triggered = false;
  maps_acquired = mbarriers_fenced = {};
  fill_presets(presets, Bank::kBlock, {grid.code, grid.config, index});
  const auto clear = [&](const SharedVariable& variable) {
    if (variable.size == 0) return;
    std::fill_n(&shared.data[variable.offset], variable.size, std::byte{0});
    std::fill_n(&shared.states[variable.offset], variable.size,
                variable.zeroed ? ByteState::kDefined : ByteState::kUndefined);
  };
  std::ranges::for_each(grid.code.shared_variables, clear);
  clear({{}, grid.code.dynamic_shared_offset, grid.config.dynamic_shared_bytes});
  order = {.block = static_cast<uint32_t>(index)};
  races.forget();
  copies.forget();
  if (grid.code.model.has_bulk_copies) proxies.forget(shared.data.size());
  warpgroups.reset();
  exits.clear();
  undefined_copies.clear();
  next_warp = 0;
  live_warps = kAllLanes >> (kLanes - warps.size());
  for (const auto& warp : warps) warp->start();
  std::iota(warp_order.begin(), warp_order.end(), 0);
  for (size_t count = warp_order.size(); shuffles_warps && count > 1; --count) {
    std::swap(warp_order[count - 1], warp_order[grid.random.below(count)]);
  }
}

Turn ThreadBlock::take_turn() {
  const uint64_t deadline = grid.executed + kBlockQuantum;
  bool spinning = false;
  for (const auto& warp : warps) warp->idle_since = 0;
  // Goes round until it has passed every warp and found none that could do anything new.
  for (size_t passed = 0; passed < warps.size() && live_warps != 0; ++passed) {
    Warp& warp = *warps[warp_order[next_warp]];
    if (++next_warp == warps.size()) next_warp = 0;
    if (warp.live == 0 || warp.idle_since == grid.changes) continue;
    const uint64_t executed = grid.executed;
    const Turn turn = warp.take_turn();
    if (turn == Turn::kPreempted || grid.error != 0) return Turn::kPreempted;
    if (grid.executed == executed) continue;
    if (grid.executed >= deadline && live_warps != 0) return Turn::kPreempted;
    if (turn == Turn::kSpinning) {
      spinning = true;
      warp.idle_since = grid.changes;
    }
    passed = 0;
  }
  if (live_warps == 0) return Turn::kFinished;
  const auto can_run = [](const auto& warp) {
    return std::ranges::count(warp->paths, Path::State::kReady, &Path::state) != 0;
  };
  if (std::ranges::any_of(warps, can_run)) return spinning ? Turn::kSpinning : Turn::kPreempted;
  return Turn::kWaiting;
}

}  // namespace heddle::sim::ptx
