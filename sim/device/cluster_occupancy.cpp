#include "sim/device/cluster_occupancy.hpp"

#include <algorithm>

#include "sim/device/launch_attributes.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/occupancy.hpp"

namespace heddle::sim::device {
namespace {

// A cluster lies within one group of multiprocessors (a GPC). Their sizes vary from chip to chip.
constexpr int kGroupMultiprocessors = 16;

// An H200 puts no more blocks of clusters on a multiprocessor.
constexpr int kMostClusteredBlocks = 8;

// Fails the call for a launch that is invalid.
int blocks_on_each(const KernelLaunch& launch, const Function& function, const Device& device) {
  require(volume_of(launch.grid) != 0 && volume_of(launch.block) != 0);
  const bool has_clusters = is_given(cluster_of(launch, function));
  require(!has_clusters || broken_cluster_rule(launch, function).empty(),
          cudaErrorInvalidClusterSize);
  const Occupancy occupancy =
      occupancy_of(function, device, static_cast<int>(volume_of(launch.block)), launch.shared_bytes,
                   launch.carveout);
  return std::min(occupancy.blocks, kMostClusteredBlocks);
}

}  // namespace

int most_active_clusters(const KernelLaunch& launch, const Device& device) {
  const Function& function = function_named(launch.function);
  const int each = blocks_on_each(launch, function, device);
  const auto size = static_cast<int>(volume_of(cluster_of(launch, function)));
  if (size == 0) return 0;
  int clusters = 0;
  for (int left = machine().gpu.multiprocessors; left > 0; left -= kGroupMultiprocessors) {
    clusters += std::min(left, kGroupMultiprocessors) * each / size;
  }
  return clusters;
}

int largest_potential_cluster(const KernelLaunch& launch, const Device& device) {
  const Function& function = function_named(launch.function);
  if (blocks_on_each(launch, function, device) == 0) return 0;
  return static_cast<int>(largest_cluster(function));
}

}  // namespace heddle::sim::device
