#include "sim/device/virtual_memory.hpp"

#include <algorithm>
#include <bit>

#include "sim/device/access.hpp"
#include "sim/device/allocators.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

void require_whole_pages(uint64_t bytes) {
  require(!checks::check_size(bytes) && bytes > 0 && bytes % VirtualMemory::kGranularity == 0);
}

Allocation& reservation_holding(Range range) {
  Allocation* allocation = machine().memory.find(range.begin);
  require(allocation != nullptr && allocation->kind == MemoryKind::kReserved && allocation->held &&
          allocation->range.contains(range));
  return *allocation;
}

}  // namespace

Address VirtualMemory::reserve(uint64_t bytes, uint64_t alignment) {
  require_whole_pages(bytes);
  require(alignment == 0 || std::has_single_bit(alignment));
  Allocation* reservation =
      machine().memory.reserve(bytes, std::max(alignment, kGranularity),
                               access_of_call(Access::kWrite, Activity::kAllocate));
  require(reservation != nullptr, cudaErrorMemoryAllocation);
  // With a part, however empty, nothing but its parts may be touched.
  const Address end = reservation->range.end;
  new_part(*reservation, {end, end}).life = Life::kEnded;
  return reservation->range.begin;
}

void VirtualMemory::unreserve(Range range) {
  Allocation& reservation = reservation_holding(range);
  require(reservation.range.size() == range.size() &&
          mappings_.lower_bound(range.begin) == mappings_.lower_bound(range.end));
  machine().memory.release(reservation);
  machine().memory.end_life(reservation, access_of_call(Access::kWrite, Activity::kFree));
}

Address VirtualMemory::create(int device, uint64_t bytes) {
  require_whole_pages(bytes);
  Allocation& store = allocate_or_fail(MemoryKind::kPhysical, device, bytes);
  physicals_[store.range.begin].store = &store;
  return store.range.begin;
}

VirtualMemory::Physical& VirtualMemory::physical_named(Address handle) {
  const auto physical = physicals_.find(handle);
  require(physical != physicals_.end() && physical->second.references > 0);
  return physical->second;
}

void VirtualMemory::release(Address handle) {
  Physical& physical = physical_named(handle);
  --physical.references;
  free_if_unused(physical);
}

Address VirtualMemory::retain(Address address) {
  Physical& physical = *mapping_at(address).physical;
  ++physical.references;
  return physical.store->range.begin;
}

int VirtualMemory::device_of(Address handle) {
  return physical_named(handle).store->device;
}

void VirtualMemory::free_if_unused(Physical& physical) {
  if (physical.references > 0 || physical.store->mappings > 0) return;
  machine().memory.release(*physical.store);
  machine().memory.end_life(*physical.store, access_of_call(Access::kWrite, Activity::kFree));
  scheduler().progress();
}

void VirtualMemory::take_bytes_back(Physical& physical) {
  const Mapping* holder = std::exchange(physical.holder, nullptr);
  if (holder == nullptr) return;
  physical.store->contents->copy(Range::sized(physical.store->range.begin, holder->range.size()),
                                 *holder->reservation->contents, holder->range.begin);
}

void VirtualMemory::map(Range range, Address handle) {
  require(!checks::check_size(range.size()));
  // The bytes are about to move, and work that was given their old addresses must still find them.
  if (physical_named(handle).holder != nullptr) let_pending_work_end();
  Allocation& reservation = reservation_holding(range);
  Physical& physical = physical_named(handle);
  const auto after = mappings_.lower_bound(range.end);
  require(range.size() == physical.store->range.size(), cudaErrorNotSupported);
  require(range.begin % kGranularity == 0 &&
          (after == mappings_.begin() || !std::prev(after)->second.range.overlaps(range)));

  if (const Mapping* earlier = physical.holder) {
    take_bytes_back(physical);
    update_parts(*earlier->reservation);
  }
  physical.holder = &(mappings_[range.begin] = {range, &reservation, &physical});
  ++physical.store->mappings;
  reservation.device = physical.store->device;
  reservation.contents->copy(range, *physical.store->contents, handle);
}

Range VirtualMemory::mapped_range(Address address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return {};
  const Range range = std::prev(after)->second.range;
  return range.contains(address) ? range : Range{};
}

VirtualMemory::Mapping& VirtualMemory::mapping_at(Address address) {
  const Range range = mapped_range(address);
  require(!range.empty());
  return mappings_.at(range.begin);
}

std::vector<VirtualMemory::Mapping*> VirtualMemory::mappings_in(Range range) {
  require_whole_pages(range.size());
  for (const Address edge : {range.begin, range.end - 1}) {
    const Range mapped = mapped_range(edge);
    require(mapped.empty() || range.contains(mapped));
  }
  std::vector<Mapping*> found;
  const auto end = mappings_.lower_bound(range.end);
  for (auto entry = mappings_.lower_bound(range.begin); entry != end; ++entry) {
    found.push_back(&entry->second);
  }
  return found;
}

void VirtualMemory::unmap(Range range) {
  Allocation& reservation = reservation_holding(range);
  const AccessRecord record = access_of_call(Access::kWrite, Activity::kFree);
  for (const Mapping* mapping : mappings_in(range)) {
    const Range bytes = mapping->range;
    Physical& physical = *mapping->physical;
    const bool lives_on = --physical.store->mappings > 0 || physical.references > 0;
    if (physical.holder == mapping && lives_on) take_bytes_back(physical);
    free_if_unused(physical);
    mappings_.erase(bytes.begin);
    record_access(scheduler().current(), record, &reservation, bytes);
    update_parts(reservation);
    MemoryBlock& gone = new_part(reservation, bytes);
    gone.life = Life::kEnded;
    gone.ending = record;
  }
}

void VirtualMemory::set_access(Range range, int device, bool allowed) {
  const std::vector<Mapping*> mappings = mappings_in(range);
  uint64_t covered = 0;
  for (const Mapping* mapping : mappings) covered += mapping->range.size();
  require(covered == range.size());
  for (Mapping* mapping : mappings) {
    mapping->devices.erase(device);
    if (allowed) mapping->devices.insert(device);
  }
  update_parts(reservation_holding(range));
}

bool VirtualMemory::has_access(Address address, int device) {
  return mapping_at(address).devices.contains(device);
}

bool VirtualMemory::admits(const Allocation& reservation, int device) const {
  return std::any_of(mappings_.lower_bound(reservation.range.begin),
                     mappings_.lower_bound(reservation.range.end),
                     [&](const auto& entry) { return entry.second.devices.contains(device); });
}

void VirtualMemory::refuse_if_aliased(Range range) const {
  for (const auto& [address, mapping] : mappings_) {
    if (!mapping.range.overlaps(range) || mapping.physical->holder == &mapping) continue;
    refuse(Cause::kAliasedMapping, "the use of physical memory through two mappings");
  }
}

MemoryBlock& VirtualMemory::new_part(Allocation& reservation, Range range) {
  MemoryBlock& part = parts_.emplace_back();
  part.range = range;
  part.allocation = &reservation;
  part.parent = &reservation;
  part.beginning = reservation.beginning;
  erase_overlapping(reservation.parts, range);
  reservation.parts[range.begin] = &part;
  return part;
}

// A run keeps its block as it grows and shrinks, since an annotated pool's blocks point at it.
void VirtualMemory::update_parts(Allocation& reservation) {
  std::vector<Range> runs;
  for (auto entry = mappings_.lower_bound(reservation.range.begin);
       entry != mappings_.lower_bound(reservation.range.end); ++entry) {
    const Mapping& mapping = entry->second;
    if (mapping.devices.empty() || mapping.physical->holder != &mapping) continue;
    if (runs.empty() || runs.back().end != mapping.range.begin) runs.push_back(mapping.range);
    runs.back().end = mapping.range.end;
  }

  std::vector<MemoryBlock*> old_runs;
  std::map<Address, MemoryBlock*> pool_blocks;
  std::erase_if(reservation.parts, [&](const auto& entry) {
    if (entry.second->life != Life::kLive) return false;
    old_runs.push_back(entry.second);
    pool_blocks.merge(entry.second->parts);
    return true;
  });
  for (const Range run : runs) {
    const auto old = std::ranges::find_if(
        old_runs, [&](const MemoryBlock* block) { return block->range.overlaps(run); });
    MemoryBlock& part = old != old_runs.end() ? **old : new_part(reservation, run);
    erase_overlapping(reservation.parts, run);
    part.range = run;
    reservation.parts[run.begin] = &part;
    part.parts.insert(pool_blocks.lower_bound(run.begin), pool_blocks.lower_bound(run.end));
  }
}

}  // namespace heddle::sim::device
