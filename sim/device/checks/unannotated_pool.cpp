// A warning, and no finding: inside a pool that Heddle was not told of, overruns and stale uses go
// unseen, so a pass would say less than it seems to.
//
// A large allocation is taken for a pool if the program passes several aligned addresses within it,
// unless they cut it into equal chunks or some call takes all of it as one array.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/core/world.hpp"
#include "sim/device/checks/detectors.hpp"

namespace heddle::sim::checks {
namespace {

constexpr uint64_t kSmallestPool = uint64_t{1} << 20;
constexpr uint64_t kBlockAlignment = 256;  // What cudaMalloc promises, and so what pools keep.
constexpr size_t kFewestBlocks = 4;
constexpr size_t kMostStartsKept = 1024;

// What calls have been given of one allocation.
struct Uses {
  const device::Allocation* allocation = nullptr;
  std::set<Address> starts;
  bool whole = false;
};

struct PossiblePools {
  std::map<Address, Uses> uses_by_allocation;
};

bool are_equal_chunks(const std::set<Address>& starts, Range range) {
  const uint64_t step = *std::next(starts.begin()) - *starts.begin();
  const auto uneven = [&](Address first, Address second) { return second - first != step; };
  const bool reach_the_end =
      starts.size() == kMostStartsKept || range.end - *starts.rbegin() < 2 * step;
  return reach_the_end && std::ranges::adjacent_find(starts, uneven) == starts.end();
}

}  // namespace

void watch_for_pool(const device::Allocation& allocation, Range range) {
  if (allocation.range.size() < kSmallestPool || allocation.is_pool || allocation.is_variable() ||
      allocation.kind == device::MemoryKind::kArray || range.begin % kBlockAlignment != 0) {
    return;
  }
  Uses& uses = state<PossiblePools>().uses_by_allocation[allocation.range.begin];
  if (uses.allocation != &allocation) uses = {&allocation};
  uses.whole = uses.whole || range.contains(allocation.range);
  if (uses.starts.size() < kMostStartsKept) uses.starts.insert(range.begin);
}

void note_unannotated_pools() {
  for (const auto& [address, uses] : state<PossiblePools>().uses_by_allocation) {
    if (uses.whole || uses.allocation->is_pool || uses.starts.size() < kFewestBlocks ||
        are_equal_chunks(uses.starts, uses.allocation->range)) {
      continue;
    }
    note(fmt::format(
        "The program seems to cut {} into blocks, as a pool does. Overruns of such blocks, and "
        "uses after their return, are not checked: annotate the pool with heddle/annotate.h or "
        "heddle/annotated_resource.hpp.",
        uses.allocation->description()));
  }
}

}  // namespace heddle::sim::checks
