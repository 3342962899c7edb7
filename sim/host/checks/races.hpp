// Races in host memory, among threads and streams, by happens-before and exact to the byte.
#pragma once

#include <cstddef>

#include "sim/base/access.hpp"
#include "sim/core/agent.hpp"

namespace heddle::sim::checks {

// Compares an access with the earlier ones to the same bytes, and remembers it.
void check_race(const Agent& agent, Range range, Access access, SiteId site);
// Freeing conflicts with every earlier access. Later ones are a use after free.
void check_free(const Agent& agent, Range range, SiteId site);

// The memory begins a new life.
void forget_accesses(Range range);
void forget_stack_accesses(size_t slot);

// Races here are intended, as in the standard streams.
void excuse_races(Range range);
// The same for memory that is recognised only once it races. There is one such test.
void excuse_races_where(bool (*is_intended)(Address));

}  // namespace heddle::sim::checks
