// Looking up the driver's functions by name and version, which both CUDA interfaces offer.
#pragma once

#include <driver_types.h>

#include <string>

namespace heddle::sim::device {

struct EntryPoint {
  void* function = nullptr;  // The simulator's function, or else one that refuses the call.
  cudaDriverEntryPointQueryResult status = cudaDriverEntryPointSymbolNotFound;
};

// The newest revision of `base` that a program built for CUDA `version` knows: for "cuMemAlloc",
// cuMemAlloc_v2. With `per_thread`, its twin for per-thread default streams if it has one.
EntryPoint find_entry_point(const std::string& base, int version, bool per_thread);

}  // namespace heddle::sim::device
