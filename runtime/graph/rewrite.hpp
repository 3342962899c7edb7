// Rewrites of a traced graph for inference on one GPU. Each keeps the graph's inputs and outputs.
#pragma once

#include "runtime/graph/trace.hpp"

namespace heddle::runtime {

// Makes one node of a convolution or a batch norm and the batch norm, addition and ReLU that follow
// it, as far as nothing else needs the values in between.
Graph fuse(Graph graph);

// For a fused graph on tensor cores, which want NHWC. Convolutions get weights in that layout with
// their batch norm folded in, and images stay NHWC until a node or an output needs them as they
// were. Folding that depends only on the graph's inputs is marked as kept.
Graph for_tensor_cores(Graph graph);

}  // namespace heddle::runtime
