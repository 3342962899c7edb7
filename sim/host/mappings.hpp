// Anonymous memory that the program maps for itself. It lies at fixed addresses and is rolled back.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::host {

// Zeroed pages, or null once the space is used up.
void* map_anonymous(uint64_t bytes);
// The pages read as zero again. Their addresses are not handed out twice.
void unmap_anonymous(Range range);
// All that has been handed out.
Range mapped_range();

}  // namespace heddle::sim::host
