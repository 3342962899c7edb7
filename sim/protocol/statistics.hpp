// How much of a program Heddle saw. A pass means little if these are zero.
#pragma once

#include <algorithm>
#include <cstdint>

namespace heddle::sim {

struct Statistics {
  uint64_t threads = 0;
  uint64_t streams = 0;  // Those that were given work.
  uint64_t launches = 0;
  uint64_t device_accesses = 0;  // A range that a warp or a copy touches at once counts as one.
  uint64_t steps = 0;
  uint64_t peak_device_bytes = 0;
  bool host_probes = false;

  // Keeps the most that any one execution saw.
  void merge(const Statistics& other) {
    threads = std::max(threads, other.threads);
    streams = std::max(streams, other.streams);
    launches = std::max(launches, other.launches);
    device_accesses = std::max(device_accesses, other.device_accesses);
    steps = std::max(steps, other.steps);
    peak_device_bytes = std::max(peak_device_bytes, other.peak_device_bytes);
    host_probes = host_probes || other.host_probes;
  }
};

}  // namespace heddle::sim
