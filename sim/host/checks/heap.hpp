// Mistakes with the host's heap: use after free, double free, overruns, absurd sizes, and
// uses that race with the allocation.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/agent.hpp"
#include "sim/host/heap.hpp"

namespace heddle::sim::checks {

// Reports a size that looks like a negative number.
void check_request(uint64_t bytes);
// Whether all of `range` lies in a live block, whose allocation does not race with the running
// agent.
bool is_usable(Range range);
bool races_with_allocation(const Agent& agent, const host::HeapBlock& block);
// For an access that `is_usable` has rejected.
void report_bad_access(const Agent& agent, Range range, Access access, SiteId site);
// `block` is the nearest one, if any.
void report_bad_free(Address address, const host::HeapBlock* block);
void report_damaged_guard(const host::HeapBlock& block, SiteId site);
[[noreturn]] void report_heap_exhausted();

// A finding whose object is the memory at `address`. Its message names that memory between `before`
// and `after`, as in "offset 8 of a heap block of 64 bytes" or "the stack of thread 1".
RawFinding finding_at(Cause cause, std::string before, Address address, std::string_view after,
                      std::vector<Party> parties);
// "a heap block of 64 bytes"
std::string describe_block(const host::HeapBlock& block);
Party allocation_of(const host::HeapBlock& block);
// Where the heap block at `address` came from; nothing for other memory.
std::optional<Party> origin_of(Address address);

}  // namespace heddle::sim::checks
