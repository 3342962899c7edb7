// The values of the rows that a kernel reads and never writes: special registers such as %tid,
// parameters, and the addresses of variables.
#pragma once

#include <vector>

#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/launch.hpp"

namespace heddle::sim::ptx {

// Which thread of which launch a preset is worked out for. Both indices are linear.
struct ThreadPosition {
  const Code& code;
  const LaunchConfig& config;
  uint64_t block = 0;
  uint32_t thread = 0;
};

uint64_t value_of(const Preset& preset, const ThreadPosition& position);

// The linear index of the block that has `rank` in a cluster, whose own index is linear too.
uint64_t block_of_cluster(const LaunchConfig& config, uint64_t cluster, uint32_t rank);

// Works out a bank's rows. For a warp's, `position` is that of its first lane.
void fill_presets(std::vector<Row>& rows, Bank bank, ThreadPosition position);

}  // namespace heddle::sim::ptx
