// How many thread block clusters of a kernel fit on the device, and how large they can be.
#pragma once

#include "sim/device/kernels.hpp"

namespace heddle::sim::device {

// Of the launch, only the function, the sizes and the attributes count.
int most_active_clusters(const KernelLaunch& launch, const Device& device);
int largest_potential_cluster(const KernelLaunch& launch, const Device& device);

}  // namespace heddle::sim::device
