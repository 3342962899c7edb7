#include "sim/process/region.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim {
namespace {

// The table of regions is itself the first of them, so a roll-back forgets those opened since.
constexpr Range kTable = Range::sized(address_map::kSimulatorHeap.begin, Region::kTableBytes);

Region* table() {
  return reinterpret_cast<Region*>(kTable.begin);
}

}  // namespace

Region& Region::open(Range space, Contents contents) {
  HEDDLE_ASSERT(address_map::reserve());
  Region& first = *table();
  if (first.space_.empty()) {
    first.space_ = kTable;
    first.used_ = Range::sized(kTable.begin, sizeof(Region));
    first.contents_ = Contents::kUnspecified;
  }
  std::byte* place = first.take(sizeof(Region), alignof(Region));
  HEDDLE_ASSERT(place != nullptr);
  Region& region = *new (place) Region();
  region.space_ = space;
  region.used_ = {space.begin, space.begin};
  region.contents_ = contents;
  return region;
}

std::span<Region> Region::all() {
  return {table(), table()->used_.size() / sizeof(Region)};
}

void Region::close_all() {
  const auto is_zeroed = [](const Region& region) { return region.contents_ == Contents::kZeroed; };
  while (!all().empty() && is_zeroed(all().back())) {
    clear_memory(all().back().used_);
    table()->used_.end -= sizeof(Region);
  }
  HEDDLE_ASSERT(std::ranges::none_of(all(), is_zeroed));
}

std::byte* Region::take(uint64_t bytes, uint64_t alignment) {
  const Address begin = (used_.end + alignment - 1) & ~(alignment - 1);
  if (begin > space_.end || bytes > space_.end - begin) return nullptr;
  used_.end = begin + bytes;
  return reinterpret_cast<std::byte*>(begin);
}

void clear_memory(Range range) {
  constexpr uint64_t kLargestMemset = 1 << 20;
  const auto zero = [](Address begin, Address end) {
    std::memset(reinterpret_cast<void*>(begin), 0, end - begin);
  };
  if (range.size() <= kLargestMemset) return zero(range.begin, range.end);
  const Range pages = {round_up(range.begin, address_map::kPage),
                       range.end / address_map::kPage * address_map::kPage};
  zero(range.begin, pages.begin);
  zero(pages.end, range.end);
  system_call(SYS_madvise, pages.begin, pages.size(), MADV_DONTNEED);
}

}  // namespace heddle::sim
