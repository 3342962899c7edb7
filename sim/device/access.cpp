#include "sim/device/access.hpp"

#include "sim/device/driver.hpp"
#include "sim/device/footprint.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// The part of `block` that a stray access at `address` most likely meant.
const MemoryBlock& nearest_part(const MemoryBlock& block, Address address) {
  const MemoryBlock* below = last_at_or_before(block.parts, address);
  const auto after = block.parts.upper_bound(address);
  if (after == block.parts.end()) return *below;
  const bool closer = below != nullptr && address - below->range.end <= after->first - address;
  return closer ? *below : *after->second;
}

void explain_stray(const checks::Attempt& attempt, const MemoryBlock& block) {
  if (block.life == Life::kUnborn) return checks::report_early_use(attempt, block);
  if (block.life == Life::kEnded) return checks::report_use_after_free(attempt, block);
  if (block.parts.empty() || !block.range.contains(attempt.range)) {
    return checks::report_out_of_bounds(attempt, &block);
  }
  if (const MemoryBlock* part = holder_of(block.parts, attempt.range.begin)) {
    return explain_stray(attempt, *part);
  }
  if (block.is_reservation()) return checks::report_out_of_bounds(attempt, &block);
  checks::report_out_of_bounds(attempt, &nearest_part(block, attempt.range.begin));
}

void add_to_history(Agent& agent, const AccessRecord& deed, Allocation& allocation, Range range,
                    const ByteMask* mask) {
  if (settings().footprint) check_against_footprints(agent, deed, allocation, range, mask);
  if (const auto conflict = allocation.history.add(range, mask, deed, agent.clock())) {
    checks::report_conflict(allocation, conflict->earlier, deed, conflict->bytes);
  }
}

}  // namespace

MemoryBlock* live_block(Range range) {
  MemoryBlock* block = driver().memory.find(range.begin);
  while (block != nullptr && block->life == Life::kLive && block->range.contains(range)) {
    if (block->parts.empty()) return block;
    block = holder_of(block->parts, range.begin);
  }
  return nullptr;
}

Allocation* report_stray(const checks::Attempt& attempt) {
  const Memory& memory = driver().memory;
  Allocation* allocation = memory.find(attempt.range.begin);
  if (allocation == nullptr) {
    checks::report_out_of_bounds(attempt, memory.nearest(attempt.range.begin));
    return nullptr;
  }
  if (allocation->is_reservation()) driver().virtual_memory.refuse_if_aliased(attempt.range);
  const MemoryBlock* coming = driver().annotated_pools.unborn_block(attempt.range);
  const bool early = coming != nullptr && coming->beginning.serial < attempt.deed.serial &&
                     allocation->life == Life::kLive;
  explain_stray(attempt, early ? *coming : *allocation);
  const MemoryBlock* memory_there =
      allocation->is_reservation() ? holder_of(allocation->parts, attempt.range.begin) : allocation;
  const bool mapped = memory_there != nullptr && memory_there->range.contains(attempt.range) &&
                      memory_there->life != Life::kEnded;
  return mapped ? allocation : nullptr;
}

bool can_reach(const Device& device, const Allocation& allocation) {
  if (allocation.kind == MemoryKind::kReserved) {
    return driver().virtual_memory.admits(allocation, device.ordinal);
  }
  if (allocation.on_host() || allocation.device == device.ordinal) return true;
  return allocation.pool != nullptr ? allocation.pool->reachable_from.contains(device.ordinal)
                                    : device.peers.contains(allocation.device);
}

void record(Agent& agent, const AccessRecord& deed, Allocation* allocation, Range range) {
  if (allocation == nullptr || allocation->on_host()) {
    host::access(agent, range, deed.access, deed.site);
  } else {
    add_to_history(agent, deed, *allocation, range, nullptr);
  }
}

void record(Agent& agent, const AccessRecord& deed, Allocation& allocation, const ByteSet& bytes) {
  bytes.for_each_piece([&](Range range, const ByteMask* mask) {
    if (allocation.life == Life::kEnded) {
      checks::report_free_while_in_use(allocation, deed, allocation.ending, range);
    } else {
      add_to_history(agent, deed, allocation, range, mask);
    }
  });
}

MemoryBlock* touch(Stream& stream, const Box& box, Access access) {
  ++statistics().device_accesses;
  const AccessRecord deed = stream.deed(access);
  MemoryBlock* block = live_block(box.hull());
  if (block == nullptr) block = report_stray({stream, deed, box.hull()});
  if (block == nullptr) return nullptr;

  Allocation& allocation = *block->allocation;
  if (box.contiguous()) {
    record(stream, deed, &allocation, box.hull());
  } else if (allocation.on_host()) {
    for (uint64_t row = 0; row < box.rows(); ++row) record(stream, deed, nullptr, box.row(row));
  } else {
    ByteSet bytes(allocation.range);
    for (uint64_t row = 0; row < box.rows(); ++row) bytes.insert(box.row(row));
    record(stream, deed, allocation, bytes);
  }
  return block;
}

}  // namespace heddle::sim::device
