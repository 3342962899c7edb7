// cuBLASLt's product, with the steps that may follow it in the same kernel:
//
//   d = d_scale * epilogue(alpha * a_scale * b_scale * a * b + beta * c_scale * c + bias)
//
// For an m x k matrix `a` and a k x n matrix `b`, views have the sizes {batch, columns, rows},
// whatever their order in memory. A view that is not used is left empty.
#pragma once

#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries {

enum class Epilogue : uint8_t { kNone, kRelu, kGelu, kReluGradient, kGeluGradient };

constexpr bool is_gradient(Epilogue epilogue) {
  return epilogue == Epilogue::kReluGradient || epilogue == Epilogue::kGeluGradient;
}

// The bias is either an input, or receives the sums of a matrix's rows (for `b`, of its columns).
enum class BiasRole : uint8_t { kAdded, kSumOfResult, kSumOfA, kSumOfB };

struct FusedProduct {
  View a;
  View b;
  View c;
  View d;
  // If not zero, those four views are of one matrix each, and their addresses are those of arrays
  // of this many pointers on the device.
  int64_t pointer_count = 0;

  Scalar alpha = {1};
  Scalar beta = {1};
  View row_alphas = View::none();  // {batch, m}. They multiply `alpha`.

  Epilogue epilogue = Epilogue::kNone;
  BiasRole bias_role = BiasRole::kAdded;
  View bias = View::none();  // {batch, m} or {batch, n}.
  // What a forward epilogue keeps for its gradient. For GELU it is the function's input. For ReLU
  // it is a bit for each element, in bytes: {batch, n, m / 8}.
  View kept = View::none();
  int64_t kept_alignment = 1;

  View a_scale = View::none();  // {m}, and the next {n}. The others are single numbers.
  View b_scale = View::none();
  View c_scale = View::none();
  View d_scale = View::none();
  View kept_scale = View::none();
  View d_maximum = View::none();  // Receives the largest magnitude, before scaling.
  View kept_maximum = View::none();

  View workspace = View::none();
};

// A zero beta leaves `c` unread. Unlike in BLAS, a zero alpha does not spare `a` and `b`.
void enqueue(device::Stream& stream, FusedProduct product);

}  // namespace heddle::sim::libraries
