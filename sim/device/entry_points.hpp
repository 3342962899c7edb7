// Looking up the driver's functions by name and version, which both CUDA interfaces offer.
#pragma once

#include <string>

namespace heddle::sim::device {

// The newest revision of `base` that a program built for CUDA `version` knows: for "cuMemAlloc",
// cuMemAlloc_v2. With `per_thread`, its twin for per-thread default streams if it has one. That is
// the simulator's function, or else one that refuses the call. Null if the driver has no such name.
void* find_entry_point(const std::string& base, int version, bool per_thread);

}  // namespace heddle::sim::device
