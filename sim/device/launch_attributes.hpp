// The attributes of cudaLaunchKernelEx, and the rules for a launch's thread block clusters.
#pragma once

#include <driver_types.h>

#include <string>

#include "sim/device/kernels.hpp"

namespace heddle::sim::device {

inline bool is_given(dim3 size) {
  return (size.x | size.y | size.z) != 0;
}

// Fails the call if the attribute is invalid, and refuses it if it is not modelled.
void apply_attribute(const cudaLaunchAttribute& attribute, KernelLaunch& launch);

// The size that the kernel demands of its clusters, in its source or by cudaFuncSetAttribute. All
// zero if it demands none.
dim3 required_cluster(const Function& function);
// The size of the launch's clusters. All zero if it has none.
dim3 cluster_of(const KernelLaunch& launch, const Function& function);
// The most blocks that a cluster of the kernel may have.
uint64_t largest_cluster(const Function& function);
// Empty if the launch keeps every rule for clusters.
std::string broken_cluster_rule(const KernelLaunch& launch, const Function& function);

}  // namespace heddle::sim::device
