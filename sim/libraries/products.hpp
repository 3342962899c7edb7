// Matrix products, on which both libraries rest.
//
// Large ones go to OpenBLAS. Small ones are a plain loop, because a worker that has loaded
// OpenBLAS must fork for each execution, which is slower. Which way a product goes depends only on
// its sizes, so equal calls give equal bits under every schedule.
#pragma once

#include <cstdint>

namespace heddle::sim::libraries {

// A packed, row-major matrix. `transposed` says how it enters the product.
template <typename T>
struct Factor {
  const T* data = nullptr;
  bool transposed = false;
};

struct ProductSizes {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t inner = 0;
};

// result += left * right
template <typename T>
void multiply_add(ProductSizes sizes, Factor<T> left, Factor<T> right, T* result);

}  // namespace heddle::sim::libraries
