// The matrix product whose inner size is 1. It is bound by writing its result, and a general matrix
// product spends time on tiles that it does not need.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

// out (batch, rows, columns) = left (batch, rows, 1) x right (batch, 1, columns).
void outer_product(const float* left, const float* right, float* out, int64_t batch, int64_t rows,
                   int64_t columns, cudaStream_t stream);

}  // namespace heddle::kernels
