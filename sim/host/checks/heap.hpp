// Mistakes with the host's heap: use after free, double free, overruns, absurd sizes.
#pragma once

#include "sim/core/agent.hpp"
#include "sim/host/heap.hpp"

namespace heddle::sim::checks {

void check_request(uint64_t bytes);
// Whether all of `range` lies in a live block.
bool is_usable(Range range);
void report_bad_access(const Agent& agent, Range range, Access access, SiteId site);
// `block` is the nearest one, if any.
void report_bad_free(Address address, const host::HeapBlock* block);
void report_damaged_guard(const host::HeapBlock& block, SiteId site);
[[noreturn]] void report_heap_exhausted();

// "offset 8 of a heap block of 64 bytes", "a thread's stack".
std::string describe_host_address(Address address);
// A finding about the memory at `address`, whose message names it between `before` and `after`.
RawFinding finding_at(Cause cause, std::string before, Address address, std::string_view after,
                      std::vector<Party> parties);
// Where the heap block at `address` came from; nothing for other memory.
std::optional<Party> origin_of(Address address);

}  // namespace heddle::sim::checks
