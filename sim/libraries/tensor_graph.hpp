// A graph of convolutions and elementwise functions, which runs as one piece of work. It is what a
// plan of cuDNN's backend API computes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/libraries/convolution.hpp"
#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries {

struct GraphTensor {
  int64_t id = 0;
  View view;  // Without an address.
  int64_t alignment = 1;
  bool is_virtual = false;   // It passes from one step to the next, and is in no memory.
  bool is_by_value = false;  // One number, which is read from the host when the graph is enqueued.
};

// Tensors are named by their index in the graph.
struct GraphStep {
  // output = alpha * convolution(first, second) + beta * output, if there is a convolution.
  std::optional<Convolution> convolution;
  Pass pass = Pass::kForward;
  // Otherwise output = function(alpha * first, beta * second). Sizes of one are broadcast.
  std::function<double(double, double)> function;

  size_t first = 0;
  size_t second = 0;  // The same as `first` for a function of one value.
  size_t output = 0;
  double alpha = 1;
  double beta = 0;
};

struct TensorGraph {
  std::vector<GraphTensor> tensors;
  std::vector<GraphStep> steps;  // Each comes after those that make its inputs.
};

// `bindings` has an entry for each tensor: its address, or its value if it is passed by value.
Task task_of(std::shared_ptr<const TensorGraph> graph, std::vector<Scalar> bindings);

}  // namespace heddle::sim::libraries
