// The shape that most work of cuDNN and cuBLAS takes on a stream, as a shorter form of a task:
//
//   output = alpha * arithmetic(inputs) + beta * output
//
// It touches exactly the elements of its views. As in BLAS, a zero alpha leaves the inputs unread,
// and a zero beta the output. In footprint mode the arithmetic is left out.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries {

template <typename T>
using Inputs = std::span<const std::span<const T>>;

// From packed inputs to a packed result, which starts as zeros.
struct Arithmetic {
  Arithmetic() = default;
  // `function` is generic over float and double. Double is used if any view holds more than float.
  template <typename Function>
  explicit Arithmetic(const Function& function) : in_float(function), in_double(function) {}

  std::function<void(Inputs<float>, std::span<float>)> in_float;
  std::function<void(Inputs<double>, std::span<double>)> in_double;
};

// Arithmetic whose result is its first input.
Arithmetic identity();

struct Operation {
  std::vector<View> inputs;
  View output;
  Arithmetic arithmetic;
  Scalar alpha = {1};
  Scalar beta = {0};
  device::Box workspace;
  // If not zero, each view's address is that of an array of this many pointers on the device, and
  // the operation is done once for each index.
  int64_t pointer_count = 0;
  bool always_reads_inputs = false;  // Even with a zero alpha.

  bool reads_inputs(double alpha_value) const { return alpha_value != 0 || always_reads_inputs; }
};

// Adds the operation to the stream, or to its capture, as work named after the present call.
void enqueue(device::Stream& stream, Operation operation);

// For a result of one element that goes to the host: waits for the stream, and returns it. The
// output's address is not used.
double evaluate(device::Stream& stream, Operation operation);

}  // namespace heddle::sim::libraries
