#include "sim/host/mappings.hpp"

#include "sim/host/checks/races.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim::host {
namespace {

constinit Region* region = nullptr;

}  // namespace

void* map_anonymous(uint64_t bytes) {
  if (region == nullptr) region = &Region::open(address_map::kMappings);
  if (bytes > address_map::kMappings.size()) return nullptr;
  return region->take(round_up(bytes, address_map::kPage), address_map::kPage);
}

void unmap_anonymous(Range range) {
  clear_memory(range);
  checks::forget_accesses(range);
}

Range mapped_range() {
  return region != nullptr ? region->used() : Range{};
}

}  // namespace heddle::sim::host
