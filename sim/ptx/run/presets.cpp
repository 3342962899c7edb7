#include "sim/ptx/run/presets.hpp"

#include <algorithm>

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kLinearAxis = 3;

uint64_t along(Dim3 value, uint32_t axis) {
  return axis == 0 ? value.x : axis == 1 ? value.y : value.z;
}

// The coordinates of the `index`th element of `extent`.
Dim3 coordinates(uint64_t index, Dim3 extent) {
  if (index < extent.x) return {static_cast<uint32_t>(index), 0, 0};
  const uint64_t row = index / extent.x;
  return {static_cast<uint32_t>(index % extent.x), static_cast<uint32_t>(row % extent.y),
          static_cast<uint32_t>(row / extent.y)};
}

uint64_t linear_index(Dim3 place, Dim3 extent) {
  return (uint64_t{place.z} * extent.y + place.y) * extent.x + place.x;
}

Dim3 quotient(Dim3 whole, Dim3 part) {
  return {whole.x / part.x, whole.y / part.y, whole.z / part.z};
}

uint64_t index_in_cluster(const LaunchConfig& config, uint64_t block, uint32_t axis) {
  const Dim3 size = config.cluster;
  const Dim3 place = coordinates(block, config.grid);
  const Dim3 within = {place.x % size.x, place.y % size.y, place.z % size.z};
  return axis == kLinearAxis ? linear_index(within, size) : along(within, axis);
}

Mask lane_mask(uint32_t lane, uint32_t parts) {
  const Mask own = lane_bit(lane);
  return (parts & 1 ? own - 1 : 0) | (parts & 2 ? own : 0) | (parts & 4 ? ~(own | (own - 1)) : 0);
}

// What lies beyond the launch's arguments reads as zeros.
uint64_t parameter_value(const Preset& preset, const std::vector<std::byte>& arguments) {
  const size_t offset = std::min<size_t>(preset.argument, arguments.size());
  const size_t size = std::min<size_t>(preset.bytes, arguments.size() - offset);
  uint64_t value = 0;
  std::copy_n(arguments.data() + offset, size, reinterpret_cast<std::byte*>(&value));
  return value;
}

}  // namespace

uint64_t value_of(const Preset& preset, const ThreadPosition& position) {
  const LaunchConfig& config = position.config;
  switch (preset.source) {
    case Preset::Source::kThreadIndex:
      return along(coordinates(position.thread, config.block), preset.argument);
    case Preset::Source::kBlockSize:
      return along(config.block, preset.argument);
    case Preset::Source::kBlockIndex:
      return along(coordinates(position.block, config.grid), preset.argument);
    case Preset::Source::kGridSize:
      return along(config.grid, preset.argument);
    case Preset::Source::kClusterIndex:
      return along(quotient(coordinates(position.block, config.grid), config.cluster),
                   preset.argument);
    case Preset::Source::kClusterCount:
      return along(quotient(config.grid, config.cluster), preset.argument);
    case Preset::Source::kIndexInCluster:
      return index_in_cluster(config, position.block, preset.argument);
    case Preset::Source::kClusterSize:
      if (preset.argument == kLinearAxis) return volume_of(config.cluster);
      return along(config.cluster, preset.argument);
    case Preset::Source::kIsExplicitCluster:
      return config.is_explicit_cluster ? kAllLanes : 0;
    case Preset::Source::kLane:
      return position.thread % kLanes;
    case Preset::Source::kLaneMask:
      return lane_mask(position.thread % kLanes, preset.argument);
    case Preset::Source::kWarp:
      return position.thread / kLanes;
    case Preset::Source::kWarpSlots:
      return config.warps_per_multiprocessor;
    case Preset::Source::kMultiprocessor:
      return position.block % config.multiprocessors;
    case Preset::Source::kMultiprocessors:
      return config.multiprocessors;
    case Preset::Source::kDynamicSharedSize:
      return config.dynamic_shared_bytes;
    case Preset::Source::kDynamicSharedOffset:
      return position.code.dynamic_shared_offset;
    case Preset::Source::kWorkspace:
      return config.cooperative ? kGridWorkspace >> preset.argument : 0;
    case Preset::Source::kParameter:
      return parameter_value(preset, config.parameters);
    case Preset::Source::kVariable:
      return config.variable_addresses[preset.argument];
  }
  __builtin_unreachable();
}

uint64_t block_of_cluster(const LaunchConfig& config, uint64_t cluster, uint32_t rank) {
  const Dim3 size = config.cluster;
  const Dim3 outer = coordinates(cluster, quotient(config.grid, size));
  const Dim3 inner = coordinates(rank, size);
  return linear_index(
      {outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z},
      config.grid);
}

void fill_presets(std::vector<Row>& rows, Bank bank, ThreadPosition position) {
  const std::vector<Preset>& presets = position.code.presets[static_cast<size_t>(bank)];
  rows.resize(presets.size() * 2);
  const uint32_t first_thread = position.thread;
  for (size_t index = 0; index < presets.size(); ++index) {
    const Preset& preset = presets[index];
    if (bank != Bank::kWarp) {
      fill_row(&rows[index * 2], preset.storage, value_of(preset, position));
      continue;
    }
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      position.thread = first_thread + lane;
      rows[index * 2].cells[lane] = value_of(preset, position);
    }
  }
}

}  // namespace heddle::sim::ptx
