#include "sim/host/mappings.hpp"

#include "sim/core/world.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim::host {
namespace {

struct Mappings {
  Region* region = nullptr;  // Opened on first use.
};

}  // namespace

void* map_anonymous(uint64_t bytes) {
  Region*& region = state<Mappings>().region;
  if (region == nullptr) region = &Region::open(address_map::kMappings);
  if (bytes > address_map::kMappings.size()) return nullptr;
  return region->take(round_up(bytes, address_map::kPage), address_map::kPage);
}

void unmap_anonymous(Range range) {
  clear_memory(range);
  checks::forget_accesses(range);
}

Range mapped_range() {
  const Region* region = state<Mappings>().region;
  return region != nullptr ? region->used() : Range{};
}

}  // namespace heddle::sim::host
