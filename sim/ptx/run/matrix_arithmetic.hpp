// D = A * B + C, with the bits that an H100 gives.
//
// PTX leaves open how floats are added. A tensor core multiplies exactly, cuts C and each product
// off 25 binary places below the largest exponent among them, and adds those exactly. It rounds the
// sum towards zero for f32, and to the nearest for f16. That is a "fused" Summation.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/decode/matrix_plan.hpp"

namespace heddle::sim::ptx {

// The bits of each element, row by row.
using Matrix = std::vector<uint64_t>;

struct ProductOperands {
  Matrix a;
  Matrix b;
  std::vector<uint8_t> partners;  // For each element of A, the row of B that it multiplies.
};

// Turns `sums` from C into D.
void multiply_matrices(const ProductPlan& plan, const Operation& operation,
                       const ProductOperands& operands, Matrix& sums);

}  // namespace heddle::sim::ptx
