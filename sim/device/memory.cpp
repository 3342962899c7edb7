#include "sim/device/memory.hpp"

#include <algorithm>
#include <bit>

#include "sim/base/assert.hpp"
#include "sim/core/timeline.hpp"
#include "sim/core/world.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

using address_map::kDeviceAddresses;
using address_map::kDeviceContents;
using address_map::kPage;

constexpr uint64_t kMiB = uint64_t{1} << 20;
// A real driver cuts requests of up to 1 MiB in steps of 512 bytes, and larger ones in 2 MiB.
constexpr uint64_t kSmallStep = 512;
constexpr uint64_t kLargeStep = 2 * kMiB;
// The gap after an allocation is as large as it is, within these bounds.
constexpr uint64_t kLeastGap = kMiB / 4;
constexpr uint64_t kGreatestGap = 256 * kMiB;
// A reservation has this much more, since programs grow one by reserving what follows it.
constexpr uint64_t kRoomToGrow = 512 * kMiB;

constexpr uint64_t kLargestSmallBacking = kMiB / 16;
constexpr Range kSmallBackings = Range::sized(kDeviceContents.begin, address_map::kTiB);
constexpr Range kLargeBackings = {kSmallBackings.end, kDeviceContents.end};

uint64_t step_for(uint64_t bytes) {
  return bytes <= kMiB ? kSmallStep : kLargeStep;
}

uint64_t backing_size(uint64_t bytes) {
  return bytes <= kLargestSmallBacking ? std::bit_ceil(std::max<uint64_t>(bytes, 64))
                                       : round_up(bytes, kLargestSmallBacking);
}

[[noreturn]] void run_out_of_addresses() {
  report_and_stop({Cause::kDeviceAddressesExhausted,
                   "The program has allocated about 15 TiB of device memory in all, counting gaps "
                   "and what it freed, and Heddle does not reuse device addresses."});
}

}  // namespace

Allocation* Memory::allocate(MemoryKind kind, int device, uint64_t bytes,
                             const AccessRecord& origin) {
  if (bytes > kLargeBackings.size()) return nullptr;
  if (kind >= MemoryKind::kManaged) {
    const char* noun = kind == MemoryKind::kPinned ? "pinned allocation" : "managed allocation";
    void* block = host::allocate_driver_block(bytes, bytes < kPage ? kSmallStep : kPage, noun);
    if (block == nullptr) return nullptr;
    if (kind != MemoryKind::kManagedVariable) host::leave_undefined(block);
    return &add(kind, device, Range::at(block, bytes), origin);
  }

  // Variables and the device heap are part of the context, which the device's size leaves out.
  const bool charged = kind == MemoryKind::kDevice || kind == MemoryKind::kStreamOrdered ||
                       kind == MemoryKind::kPhysical || kind == MemoryKind::kArray;
  const uint64_t step =
      kind == MemoryKind::kDevice || kind == MemoryKind::kArray ? step_for(bytes) : kSmallStep;
  const uint64_t cost = charged ? round_up(bytes, step) : 0;
  if (cost > free_bytes(device)) return nullptr;
  Allocation& allocation = add(kind, device, take_addresses(bytes), origin);
  allocation.contents.emplace(allocation.range, take_backing(bytes));
  allocation.charge = cost;
  charge(allocation);
  return &allocation;
}

void Memory::charge(const Allocation& allocation) {
  used_[allocation.device] += allocation.charge;
  note_device_bytes(used_[allocation.device]);
  if (timeline::is_on()) add_to_timeline(allocation, true);
}

Allocation* Memory::reserve(uint64_t bytes, uint64_t alignment, const AccessRecord& origin) {
  if (alignment > kLargeBackings.size()) return nullptr;
  next_address_ = round_up(next_address_, alignment);
  Allocation* reservation = allocate(MemoryKind::kReserved, 0, bytes, origin);
  if (reservation != nullptr) next_address_ += kRoomToGrow;
  return reservation;
}

// Takes addresses that nothing but freed reservations ever had, and that have a gap after them.
bool Memory::claim_addresses(Range range) {
  const Range with_gap = {range.begin, range.end + kLeastGap};
  if (range.size() > kDeviceAddresses.size() || !kDeviceAddresses.contains(range.begin) ||
      !kDeviceAddresses.contains(with_gap)) {
    return false;
  }
  for (auto entry = by_address_.lower_bound(with_gap.end); entry != by_address_.begin();) {
    const Allocation& other = *(--entry)->second;
    if (!other.range.overlaps(with_gap)) break;
    if (other.held || !other.is_reservation()) return false;
  }
  erase_overlapping(by_address_, range);
  next_address_ = std::max(next_address_, with_gap.end);
  return true;
}

Allocation* Memory::reserve_at(Range range, const AccessRecord& origin) {
  // Far ahead, it would use up all the addresses in between.
  if (range.begin > next_address_ + kRoomToGrow || !claim_addresses(range)) return nullptr;
  Allocation& reservation = add(MemoryKind::kReserved, 0, range, origin);
  reservation.contents.emplace(range, take_backing(range.size()));
  return &reservation;
}

bool Memory::extend(Allocation& reservation, Address end) {
  const Range old_range = reservation.range;
  if (!claim_addresses({old_range.end, end})) return false;
  reservation.range.end = end;
  Contents grown(reservation.range, take_backing(reservation.range.size()));
  grown.copy(old_range, *reservation.contents, old_range.begin);
  give_back(reservation.contents->backing());
  reservation.contents.emplace(std::move(grown));
  return true;
}

Allocation& Memory::add_registered(Range range, int device, const AccessRecord& origin) {
  return add(MemoryKind::kRegistered, device, range, origin);
}

Allocation& Memory::add(MemoryKind kind, int device, Range range, const AccessRecord& origin) {
  Allocation& allocation = allocations_.emplace_back();
  allocation.range = range;
  allocation.allocation = &allocation;
  allocation.kind = kind;
  allocation.device = device;
  allocation.beginning = origin;
  allocation.step_site = step_site();
  if (!allocation.outlives_its_context()) allocation.origin = host::call_chain();
  if (allocation.on_host()) {
    host::share_with_device(range);
    erase_overlapping(by_address_, range);
  }
  by_address_[range.begin] = &allocation;
  held_[range.begin] = &allocation;
  return allocation;
}

void Memory::release(Allocation& allocation) {
  HEDDLE_ASSERT(allocation.held);
  allocation.held = false;
  held_.erase(allocation.range.begin);
  HEDDLE_ASSERT(used_[allocation.device] >= allocation.charge);
  used_[allocation.device] -= allocation.charge;
  if (timeline::is_on()) add_to_timeline(allocation, false);
}

void Memory::reacquire(Allocation& allocation) {
  HEDDLE_ASSERT(!allocation.held && allocation.charge <= free_bytes(allocation.device));
  allocation.held = true;
  held_[allocation.range.begin] = &allocation;
  charge(allocation);
}

void Memory::end_life(Allocation& allocation, const AccessRecord& ending) {
  const Life before = std::exchange(allocation.life, Life::kEnded);
  allocation.ending = ending;
  allocation.parts.clear();
  if (allocation.in_graph || before == Life::kEnded) return;
  if (allocation.contents) {
    allocation.contents->forget();
    allocation.history.clear();
    give_back(allocation.contents->backing());
  } else if (allocation.kind != MemoryKind::kRegistered) {
    host::release_driver_block(reinterpret_cast<void*>(allocation.range.begin));
  }
}

Allocation* Memory::find(Address address) const {
  Allocation* allocation = holder_of(by_address_, address);
  if (allocation == nullptr || !allocation->on_host() || allocation->life != Life::kEnded) {
    return allocation;
  }
  const bool ordinary_again =
      allocation->kind == MemoryKind::kRegistered || !host::heap_block_at(address).empty();
  return ordinary_again ? nullptr : allocation;
}

const Allocation* Memory::nearest(Address address) const {
  const Allocation* below = last_at_or_before(by_address_, address);
  const auto after = by_address_.upper_bound(address);
  const uint64_t reach = kDeviceAddresses.contains(address) ? kDeviceAddresses.size() : kPage;
  const uint64_t down = below == nullptr ? reach : address - std::min(address, below->range.end);
  const uint64_t up = after == by_address_.end() ? reach : after->first - address;
  if (std::min(down, up) >= reach) return nullptr;
  return down <= up ? below : after->second;
}

bool Memory::overlaps_live(Range range) const {
  const Allocation* last = last_at_or_before(held_, range.end - 1);
  return last != nullptr && last->range.overlaps(range);
}

uint64_t Memory::free_bytes(int device) const {
  return settings().device_memory - used_[device];
}

SiteId Memory::step_site() const {
  return marks_steps_ ? sites().always_here() : SiteId::kNone;
}

Range Memory::take_addresses(uint64_t bytes) {
  const Range range = Range::sized(round_up(next_address_, step_for(bytes)), bytes);
  next_address_ = range.end + std::clamp(bytes, kLeastGap, kGreatestGap);
  if (next_address_ > kDeviceAddresses.end) run_out_of_addresses();
  return range;
}

std::byte* Memory::take_backing(uint64_t bytes) {
  const uint64_t size = backing_size(bytes);
  if (const auto spare = spare_backing_.find(size);
      spare != spare_backing_.end() && !spare->second.empty()) {
    std::byte* backing = spare->second.back();
    spare->second.pop_back();
    return backing;
  }
  const bool small = size <= kLargestSmallBacking;
  Region*& region = small ? small_backing_ : large_backing_;
  if (region == nullptr) region = &Region::open(small ? kSmallBackings : kLargeBackings);
  std::byte* backing = region->take(size, small ? 64 : kPage);
  if (backing == nullptr) run_out_of_addresses();
  return backing;
}

void Memory::give_back(Range backing) {
  clear_memory(backing);
  spare_backing_[backing_size(backing.size())].push_back(
      reinterpret_cast<std::byte*>(backing.begin));
}

}  // namespace heddle::sim::device
