// Words the findings about host memory that was used before anything wrote it. host/fill.hpp says
// how they are found. Each ends the execution, whose schedule does not fit what would follow.
#pragma once

#include "sim/host/fill.hpp"

namespace heddle::sim::checks {

// `range` holds the byte of `block` at `origin`, or a copy of it.
[[noreturn]] void report_undefined_read(const Agent& agent, Range range, SiteId site,
                                        const host::HeapBlock& block, Address origin,
                                        host::Effect effect);
// For a reader that has no probes.
[[noreturn]] void report_unseen_undefined_use(const host::HeapBlock& block, Address origin,
                                              host::Effect effect);

// Changes when the program or a library of its own is rebuilt with other code. A replay cannot see
// whether code without probes has been mended, so it goes by this.
uint32_t program_fingerprint();

}  // namespace heddle::sim::checks
