#include "sim/device/launch_attributes.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/core/findings.hpp"
#include "sim/device/gpu_choice.hpp"
#include "sim/device/process.hpp"
#include "sim/device/properties.hpp"

namespace heddle::sim::device {
namespace {

constexpr uint64_t kLargestPortableCluster = 8;
constexpr uint64_t kLargestCluster = 16;

bool divides(dim3 part, dim3 whole) {
  return volume_of(part) != 0 && whole.x % part.x == 0 && whole.y % part.y == 0 &&
         whole.z % part.z == 0;
}

void check_window(const cudaAccessPolicyWindow& window) {
  require(window.hitRatio >= 0 && window.hitRatio <= 1);
  require(std::cmp_less_equal(window.num_bytes, settled_gpu().max_access_policy_window_bytes));
  require(static_cast<unsigned>(window.hitProp) <= cudaAccessPropertyPersisting);
  require(static_cast<unsigned>(window.missProp) < cudaAccessPropertyPersisting);
}

}  // namespace

void apply_attribute(const cudaLaunchAttribute& attribute, KernelLaunch& launch) {
  const cudaLaunchAttributeValue& value = attribute.val;
  launch.attributes.push_back(attribute);
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      launch.cooperative = value.cooperative != 0;
      return;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      launch.programmatic = value.programmaticStreamSerializationAllowed != 0;
      return;
    case cudaLaunchAttributeClusterDimension:
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      return;
    case cudaLaunchAttributePreferredClusterDimension:
      launch.preferred_cluster = {value.preferredClusterDim.x, value.preferredClusterDim.y,
                                  value.preferredClusterDim.z};
      return;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      require(value.sharedMemCarveout <= 100);
      launch.carveout = static_cast<int>(value.sharedMemCarveout);
      return;

    // These steer only caches and speed.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributePriority:
      return;
    case cudaLaunchAttributeAccessPolicyWindow:
      return check_window(value.accessPolicyWindow);
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      return require(static_cast<unsigned>(value.clusterSchedulingPolicyPreference) <=
                     cudaClusterSchedulingPolicyLoadBalancing);
    case cudaLaunchAttributeMemSyncDomain:
      return require(static_cast<unsigned>(value.memSyncDomain) <= cudaLaunchMemSyncDomainRemote);
    case cudaLaunchAttributeMemSyncDomainMap:
      return require(std::max(value.memSyncDomainMap.default_, value.memSyncDomainMap.remote) <
                     attribute_of(current_device(), cudaDevAttrMemSyncDomainCount));
    case cudaLaunchAttributeNvlinkUtilCentricScheduling:
      return require(value.nvlinkUtilCentricScheduling <= 1);

    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
      refuse("an event that a launch triggers before it ends");
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
      if (value.deviceUpdatableKernelNode.deviceUpdatable == 1)
        refuse("a kernel node that kernels update");
      return require(value.deviceUpdatableKernelNode.deviceUpdatable == 0);
    case cudaLaunchAttributeSynchronizationPolicy:  // Only a stream has one.
    default:
      fail(cudaErrorInvalidValue);
  }
}

dim3 required_cluster(const Function& function) {
  const std::optional<ptx::Dim3>& declared = function.kernel->rules.cluster;
  return declared ? dim3(declared->x, declared->y, declared->z) : function.required_cluster;
}

dim3 cluster_of(const KernelLaunch& launch, const Function& function) {
  return is_given(launch.cluster) ? launch.cluster : required_cluster(function);
}

uint64_t largest_cluster(const Function& function) {
  if (settled_gpu().major < 9) return 1;
  const uint64_t most = function.allows_large_clusters ? kLargestCluster : kLargestPortableCluster;
  const uint64_t declared = function.kernel->rules.max_cluster_blocks;
  return declared != 0 ? std::min(most, declared) : most;
}

std::string broken_cluster_rule(const KernelLaunch& launch, const Function& function) {
  const ptx::LaunchRules& rules = function.kernel->rules;
  if (rules.grid_counts_clusters) refuse("a kernel whose grid counts thread block clusters");
  const dim3 cluster = cluster_of(launch, function);
  if (is_given(launch.preferred_cluster) && !(divides(cluster, launch.preferred_cluster) &&
                                              divides(launch.preferred_cluster, launch.grid))) {
    return "its preferred cluster must be a multiple of its cluster, and divide its grid";
  }
  if (!is_given(cluster)) return rules.needs_cluster ? "it needs a size for its clusters" : "";

  const std::string size = fmt::format("{} x {} x {}", cluster.x, cluster.y, cluster.z);
  const dim3 required = required_cluster(function);
  if (is_given(required) && !(divides(cluster, required) && divides(required, cluster))) {
    return fmt::format("it requires clusters of {} x {} x {} blocks, and not of {}", required.x,
                       required.y, required.z, size);
  }
  if (!divides(cluster, launch.grid)) {
    return fmt::format("its grid of {} x {} x {} blocks is no multiple of its cluster of {}",
                       launch.grid.x, launch.grid.y, launch.grid.z, size);
  }
  const uint64_t most = largest_cluster(function);
  if (volume_of(cluster) > most) {
    return fmt::format("a cluster of {} blocks exceeds the limit of {}", size, most);
  }
  return "";
}

}  // namespace heddle::sim::device
