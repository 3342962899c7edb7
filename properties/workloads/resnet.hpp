// ResNet v1 with bottlenecks (He, Zhang, Ren and Sun, 2015), with the node names that Gluon gives.
#pragma once

#include <vector>

#include "runtime/graph/symbol.hpp"

namespace heddle::workloads {

// `depths` are the bottlenecks of each stage, and `width` the channels of the first convolution:
// {3, 4, 6, 3} and 64 for ResNet-50. The input is "data". Every parameter declares its shape.
runtime::Symbol resnet_v1(const std::vector<int>& depths, int64_t width, int64_t classes);

}  // namespace heddle::workloads
