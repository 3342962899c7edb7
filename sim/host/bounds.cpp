#include "sim/host/bounds.hpp"

#include <algorithm>
#include <cstdlib>

#include "sim/host/checks/frames.hpp"
#include "sim/host/checks/overruns.hpp"
#include "sim/host/mappings.hpp"
#include "sim/host/memory.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::host {
namespace {

using checks::HostAccess;
using checks::Neighbourhood;

HostAccess probed_access(Range range, Access access, Address caller) {
  return {self(), range, access, [caller] {
            return sites().detailed() ? sites().call(self().frame, caller) : SiteId::kNone;
          }};
}

// Null for an address in no thread's stack.
const Thread* owner_of_stack(Address address) {
  const size_t slot = stacks::slot_at(address);
  return address_map::kStacks.contains(address) && slot < threads().size() ? threads()[slot]
                                                                           : nullptr;
}

void rely_on(const StackFrame& frame) {
  const size_t slot = stacks::slot_at(frame.range.begin);
  uint32_t& depth = state<Bounds>().relied_depth[slot];
  depth = std::max<uint32_t>(depth, stacks::top_of(slot) - frame.range.begin);
}

void remember_alive(Address address, Bounds::Alive alive) {
  Bounds& bounds = state<Bounds>();
  alive.generation = bounds.generation;
  bounds.alive_at(address) = alive;
}

// Checks that the bytes are alive, and that they do not run out of their variable.
void check_variable(const HostAccess& access) {
  const Address address = access.range.begin;
  const Thread* owner = owner_of_stack(address);
  if (owner == nullptr) {
    const Neighbourhood place = checks::among_globals(address);
    if (checks::check_overrun(access, place)) remember_alive(address, {place.piece});
    return;
  }
  const std::optional<StackFrame> frame = checks::live_frame_for(access, *owner);
  if (!frame) return;
  const Neighbourhood place = checks::among_locals(*frame, address);
  if (!checks::check_scope(access, *owner, *frame, place) ||
      !checks::check_overrun(access, place)) {
    return;
  }
  rely_on(*frame);
  const bool is_own = &access.agent == owner;
  const bool is_in_block = place.local != nullptr && !place.local->scope.empty();
  remember_alive(address, {.range = place.piece,
                           .only_for = is_own ? owner : nullptr,
                           .block_owner = is_in_block && !is_own ? owner : nullptr,
                           .tick = owner->tick()});
}

void check_everything(const HostAccess& access) {
  if (state<Bounds>().restricted.overlaps(access.range)) check_pages(access);
  if (!is_allocated(access.range.begin)) check_variable(access);
}

}  // namespace

void check_bounds(const Agent& agent, Range range, Access access, SiteId site) {
  // Only probes tell us that a frame has returned, so without them nothing may be kept.
  const bool may_use_kept = state<Bounds>().has_probes && agent.is_thread();
  if ((may_use_kept || is_allocated(range.begin)) && is_surely_in_bounds(agent, range)) return;
  if (agent.is_thread() && is_atomic(access) && !may_use_kept) return;
  check_everything({agent, range, access, [site] { return site; }});
}

void check_bounds_in_library(Range range, Access access, Address caller) {
  const Bounds& bounds = state<Bounds>();
  if (!bounds.has_probes && !bounds.restricted.overlaps(range)) return;
  if (is_surely_in_bounds(self(), range)) return;
  const SimulatorScope simulator;
  if (own_module().contains(caller)) return;
  check_everything({self(), range, access, [] { return sites().here(); }, is_race_checked(caller)});
}

void check_pages_for_probe(Range range, Access access, Address caller, Range& open_pages) {
  const SimulatorScope simulator;
  open_pages = check_pages(probed_access(range, access, caller));
}

void check_frame_for_probe(Range range, Access access, Address caller) {
  const SimulatorScope simulator;
  check_variable(probed_access(range, access, caller));
}

void check_sweep(Range range, Access access, Address caller, Bounds::Sweep& sweep) {
  const SimulatorScope simulator;
  const Address previous = range.begin - sweep.step;
  Neighbourhood from;
  Neighbourhood to;
  if (const Thread* owner = owner_of_stack(previous)) {
    const std::optional<StackFrame> frame = checks::frame_holding(*owner, previous);
    if (!frame) return;
    rely_on(*frame);
    from = checks::among_locals(*frame, previous);
    to = from.piece.contains(range.begin) ? from : checks::among_locals(*frame, range.begin);
  } else {
    from = checks::among_globals(previous);
    to = from.piece.contains(range.begin) ? from : checks::among_globals(range.begin);
  }
  sweep.allowed = to.piece;
  sweep.generation = state<Bounds>().generation;
  if (from.piece.contains(range) || !from.piece.contains(previous - sweep.step)) return;
  checks::check_end_of_sweep(
      probed_access(range, access, caller), from, to,
      {static_cast<uint64_t>(std::abs(sweep.step)), sweep.pause >= Bounds::kCall, sweep.step < 0});
}

}  // namespace heddle::sim::host
