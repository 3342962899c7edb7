// All that can be seen of an execution from outside, by which it is compared with its twin.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/core/execution.hpp"
#include "sim/host/fill.hpp"

namespace heddle::sim {

// What the host's model knows of an execution that has just ended.
struct HostTrace {
  uint64_t accesses = 0;  // See host::access_digest.
  uint64_t access_count = 0;
  Address last_load = 0;
  host::FillCounts fill;
  double seconds = 0;  // Of real time.

  static HostTrace collect(double seconds);
};

struct Behavior {
  // `private_folder` holds the files that the execution has written.
  Behavior(const Execution& execution, HostTrace host, std::string output,
           const std::string& private_folder);

  std::vector<Cause> causes;  // Of its findings, but for being stopped as a twin that went astray.
  uint64_t steps = 0;
  uint64_t trace_hash = 0;
  bool left_schedule = false;
  HostTrace host;
  std::string output;
  std::map<std::string, std::string> files;  // The first bytes of each, by path.
};

// The ways in which `twin` differs from `original`, the gravest first. Bytes that were only copied
// to the output or a file, as padding is, make no difference.
std::set<host::Effect> differences(const Behavior& original, const Behavior& twin, uint8_t fill);

}  // namespace heddle::sim
